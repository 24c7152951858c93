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

const char *pasted_character(const char *text)
{
	static const char *const curly[] = { "\u2018", "\u2019", "\u201c", "\u201d" };

	for (size_t i = 0; i < COUNT(curly); i++)
		if (after_prefix(text, curly[i]))
			return "a curly quote";
	if (after_prefix(text, "\u200b"))
		return "a zero-width space";
	return after_prefix(text, "\u00a0") ? "a no-break space" : NULL;
}

/* A character that was pasted in place of ASCII is hard to see, so a nearby error names it. */
static void mention_pasted(const struct buf *text, int first, int last, struct error *err)
{
	const char *found = NULL;
	bool in_comment = false;
	int line = 1, found_on = 0;

	for (const char *at = buf_text(text); *at && line <= last; at++) {
		in_comment = *at == '#' || (in_comment && *at != '\n');
		line += *at == '\n';
		if (line >= first && !in_comment && pasted_character(at)) {
			found = pasted_character(at);
			found_on = line;
		}
	}
	if (found)
		error_fill(err, code_from_text(err->code), 0,
			   "%s (line %d has %s, as in pasted text; retype it)", err->message,
			   found_on, found);
}

void document_add_place(const struct document *document, int line, struct error *err)
{
	/* Broken syntax may be noticed only on a later line. */
	mention_pasted(document->text, document->loaded ? line : 1, line, err);
	error_fill(err, ERR_INVALID_CONFIG, 0, "%s:%d: %s", document->name, line, err->message);
}

/* libyaml names the rule that was broken. These are the habits that usually break them. */
static const char *syntax_advice(const yaml_parser_t *parser)
{
	const char *problem = parser->problem ? parser->problem : "";
	const char *context = parser->context ? parser->context : "";
	int next = parser->buffer.pointer < parser->buffer.last ? *parser->buffer.pointer : 0;

	if (next == '`')
		return "; remove any ``` lines, and quote a value that starts with `";
	if (next == '@' || next == '%')
		return "; quote a value that starts with @ or %";
	if (next == '\t' || strstr(problem, "tab"))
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
	error_fill(err, ERR_INVALID_CONFIG, 0, "%s%s",
		   parser->problem ? parser->problem : "invalid YAML", syntax_advice(parser));
	return document_locate(document, line, err);
}

struct shape {
	int depth, roots;
};

/* Returns what is wrong with the file at this event, or NULL. */
static const char *check_event(struct shape *shape, const yaml_event_t *event)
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
		if ((defect = check_event(&shape, &event))) {
			error_fill(err, ERR_INVALID_CONFIG, 0, "%s", defect);
			return document_locate(document, event.start_mark.line + 1, err);
		}
	}
}

int document_load(struct document *document, const char *name, const struct buf *text,
		  struct error *err)
{
	auto_with(yaml_parser_delete) yaml_parser_t parser;

	*document = (struct document){ name, text };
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
