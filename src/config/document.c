#include "config/document.h"

#include <string.h>

#include "base/text.h"

#define MAX_DEPTH 16

static void start_parser(yaml_parser_t *parser, const struct buf *text)
{
	if (!yaml_parser_initialize(parser))
		abort();
	yaml_parser_set_input_string(parser, (const unsigned char *)buf_text(text), text->len);
}

/* libyaml names the rule that was broken. These are the habits that usually break them. */
static const char *advice(const yaml_parser_t *parser)
{
	const char *problem = parser->problem ? parser->problem : "";
	const char *context = parser->context ? parser->context : "";
	bool at_tab =
		parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t';

	if (at_tab || strstr(problem, "tab"))
		return "; indent with spaces, not tabs";
	if (strstr(context, "alias") || strstr(problem, "alias"))
		return "; put a value that starts with * in quotes";
	if (strstr(problem, "mapping values are not allowed"))
		return "; check the indentation, and quote a value that contains ': '";
	if (strstr(context, "flow"))
		return "; inside [] or {}, quote a value that contains any of , [ ] { }";
	if (parser->error == YAML_READER_ERROR)
		return "; save the file as UTF-8";
	return "";
}

static int syntax_error(const struct document *document, const yaml_parser_t *parser,
			const struct buf *text, struct error *err)
{
	size_t line = parser->problem_mark.line + 1;

	/* An error in the encoding has an offset instead of a line. */
	if (parser->error == YAML_READER_ERROR)
		for (size_t i = 0; i < parser->problem_offset && i < text->len; i++)
			line += text->data[i] == '\n';
	error_fill(err, "invalid_config", 0, "%s%s",
		   parser->problem ? parser->problem : "invalid YAML", advice(parser));
	return document_locate(document, line, err);
}

struct shape {
	int depth, roots;
};

/* Returns what is wrong with the file at this event, or NULL. */
static const char *follow_shape(struct shape *shape, const yaml_event_t *event)
{
	bool scalar = event->type == YAML_SCALAR_EVENT;
	bool opens =
		event->type == YAML_MAPPING_START_EVENT || event->type == YAML_SEQUENCE_START_EVENT;
	bool closes =
		event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT;

	shape->roots += shape->depth == 0 && (opens || (scalar && event->data.scalar.length));
	shape->depth += opens - closes;
	/* libyaml takes quadratic time over deep nesting. */
	if (shape->depth > MAX_DEPTH)
		return "nested too deeply";
	if (shape->roots > 1)
		return "a second document starts here; remove the '---' before it";
	/* `! grep -q x` would be read as a tag and `grep -q x`, which is its opposite. */
	if (scalar && event->data.scalar.tag && event->data.scalar.tag[0] == '!')
		return "YAML drops a leading '!'; put the value in quotes";
	return NULL;
}

static int check_shape(const struct document *document, const struct buf *text, struct error *err)
{
	auto_with(yaml_parser_delete) yaml_parser_t parser;
	struct shape shape = { 0 };

	start_parser(&parser, text);
	for (;;) {
		auto_with(yaml_event_delete) yaml_event_t event = { 0 };
		const char *defect;

		if (!yaml_parser_parse(&parser, &event))
			return syntax_error(document, &parser, text, err);
		if (event.type == YAML_STREAM_END_EVENT)
			return 0;
		if ((defect = follow_shape(&shape, &event))) {
			error_fill(err, "invalid_config", 0, "%s", defect);
			return document_locate(document, event.start_mark.line + 1, err);
		}
	}
}

int document_load(struct document *document, const char *name, const struct buf *text,
		  struct error *err)
{
	auto_with(yaml_parser_delete) yaml_parser_t parser;

	*document = (struct document){ .name = name };
	start_parser(&parser, text);
	if (check_shape(document, text, err) < 0)
		return -1;
	/* The one document with content may follow empty ones. */
	do {
		document_release(document);
		if (!yaml_parser_load(&parser, &document->yaml))
			return syntax_error(document, &parser, text, err);
		document->loaded = true;
	} while (document_root(document) && streq(node_text(document_root(document)), ""));
	return 0;
}

yaml_node_t *document_root(struct document *document)
{
	return yaml_document_get_root_node(&document->yaml);
}

yaml_node_t *document_node(struct document *document, int index)
{
	return yaml_document_get_node(&document->yaml, index);
}

int node_line(const yaml_node_t *node)
{
	return (int)node->start_mark.line + 1;
}

const char *node_text(const yaml_node_t *node)
{
	const char *text = (const char *)node->data.scalar.value;

	return node->type == YAML_SCALAR_NODE && strlen(text) == node->data.scalar.length ? text
											  : NULL;
}

bool node_is_null(const yaml_node_t *node)
{
	const char *text = node ? node_text(node) : NULL;

	return !node || (text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
			 (!text[0] || streq(text, "null") || streq(text, "~")));
}

void document_release(struct document *document)
{
	if (document->loaded)
		yaml_document_delete(&document->yaml);
	document->loaded = false;
}
