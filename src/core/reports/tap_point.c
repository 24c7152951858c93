#include "reports/tap_point.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "reports/details.h"

#define MAX_SHORT_VALUE 200
#define MAX_MAP_LINES 20

static const char *const key_names[TAP_KEY_COUNT] = {
	[TAP_ERROR] = "error:",
	[TAP_MESSAGE] = "message:",
	[TAP_DETAILS] = "details:",
	[TAP_DIFF] = "diff:",
	[TAP_EXPECTED] = "expected:",
	[TAP_ACTUAL] = "actual:",
	[TAP_AT] = "at:",
	[TAP_LOCATION] = "location:",
	[TAP_STACK] = "stack:",
	[TAP_NAME] = "name:",
	[TAP_TYPE] = "type:",
	[TAP_FAILURE_TYPE] = "failureType:",
	[TAP_EXIT_CODE] = "exitCode:",
};

bool tap_is_point(const char *text)
{
	take_prefix(&text, "not ");
	/* Go ends a package with "ok", two spaces and a tab. */
	return take_prefix(&text, "ok") && (!*text || *text == ' ') && !after_prefix(text, "  \t");
}

static bool starts_with_word(const char *text, const char *word)
{
	size_t len = strlen(word);

	return strncasecmp(text, word, len) == 0 && !isalnum((unsigned char)text[len]) &&
	       text[len] != '_';
}

/* node-tap, Vitest and bats write how long a test took where a directive would be. */
static bool is_duration(const char *text)
{
	return (take_prefix(&text, "time=") || take_prefix(&text, "timeout after ") ||
		take_prefix(&text, "in ")) &&
	       take_number(&text) >= 0 && *text && strchr(".ms ", *text);
}

bool tap_read_description(const char *text, size_t len, struct buf *name)
{
	char *start = buf_reserve(name, len), *out = start;
	bool excused = false;

	for (size_t i = 0; i < len; i++) {
		if (text[i] == '#' && (i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t')) {
			const char *word = text + i + 1 + strspn(text + i + 1, " \t");

			excused = starts_with_word(word, "skip") ||
				  starts_with_word(word, "todo") ||
				  starts_with_word(word, "skipped");
			if (excused || is_duration(word))
				break;
		}
		i += text[i] == '\\' && i + 1 < len && (text[i + 1] == '#' || text[i + 1] == '\\');
		*out++ = text[i];
	}
	while (out > start && (out[-1] == ' ' || out[-1] == '\t'))
		out--;
	buf_resize(name, name->len + (size_t)(out - start));
	return excused;
}

void tap_point_parse(struct tap_point *point, const char *text, size_t len)
{
	const char *end = text + len, *rest;

	buf_resize(&point->description, 0);
	buf_resize(&point->details, 0);
	for (int i = 0; i < TAP_KEY_COUNT; i++)
		buf_resize(&point->values[i], 0);
	point->key_indent = 0;
	point->key = -1;
	point->status = take_prefix(&text, "not ") ? TEST_FAILED : TEST_PASSED;
	text += strlen("ok");
	rest = text += strspn(text, " ");
	point->number = take_number(&rest);
	if (*rest && *rest != ' ')
		point->number = -1;
	else
		text = rest + strspn(rest, " ");
	point->dashed = take_prefix(&text, "- ") || (streq(text, "-") && take_prefix(&text, "-"));
	if (tap_read_description(text, text < end ? (size_t)(end - text) : 0, &point->description))
		point->status = TEST_SKIPPED;
}

static void add_scalar(struct buf *value, const char *text)
{
	size_t len = strlen(text);

	if (*text == '|' || *text == '>')
		return;
	if (len >= 2 && (*text == '\'' || *text == '"') && text[len - 1] == *text)
		details_add(value, text + 1, len - 2);
	else
		details_add(value, text, len);
}

void tap_point_add_yaml(struct tap_point *point, const char *line)
{
	size_t indent = strspn(line, " ");
	const char *text = line + indent;

	if (!*text)
		return;
	if (!point->key_indent)
		point->key_indent = indent;
	if (point->status == TEST_FAILED && !after_prefix(text, "duration_ms:"))
		details_add_line(&point->details, line + MIN(indent, point->key_indent));
	if (indent <= point->key_indent) {
		point->key = TAP_KEY_COUNT - 1;
		while (point->key >= 0 && !take_prefix(&text, key_names[point->key]))
			point->key--;
		/* Quotes tell the string '1' from the number, so a compared value keeps them. */
		text += strspn(text, " ");
		if ((point->key == TAP_EXPECTED || point->key == TAP_ACTUAL) &&
		    strchr("'\"", *text))
			details_add(&point->values[point->key], text, strlen(text));
		else if (point->key >= 0)
			add_scalar(&point->values[point->key], text);
	} else if (point->key >= 0) {
		struct buf *value = &point->values[point->key];

		if (value->len)
			details_add(value, "\n", 1);
		line += MIN(indent, point->key_indent + 2);
		details_add(value, line, strlen(line));
	}
}

const char *tap_point_value(const struct tap_point *point, enum tap_key key)
{
	return buf_text(&point->values[key]);
}

/* Adds a value that is a map, as ava's details are, without YAML's marks. */
static void add_lines(struct buf *text, const char *value)
{
	auto_list struct list lines = { 0 };

	lines_split(&lines, value);
	for (size_t i = 0; i < MIN(lines.len, MAX_MAP_LINES); i++) {
		char *line = lines.items[i], *block = strstr(line, "': |");

		if (*line == '\'' && block && block > line) {
			block[block[-1] == ':' ? -1 : 0] = '\0';
			line++;
		}
		if (!strstr(buf_text(text), line) || *line == ' ')
			details_add_line(text, line);
	}
}

static char *yaml_message(const struct tap_point *point)
{
	const struct buf *expected = &point->values[TAP_EXPECTED];
	const struct buf *actual = &point->values[TAP_ACTUAL];
	auto_buf struct buf text = { 0 };

	details_add_line(&text, tap_point_value(point, TAP_ERROR));
	details_add_line(&text, tap_point_value(point, TAP_MESSAGE));
	add_lines(&text, tap_point_value(point, TAP_DETAILS));
	details_add_line(&text, tap_point_value(point, TAP_DIFF));
	if (expected->len && actual->len && !strchr(expected->data, '\n') &&
	    !strchr(actual->data, '\n'))
		buf_printf(&text, "expected: %.*s\nactual: %.*s\n", MAX_SHORT_VALUE, expected->data,
			   MAX_SHORT_VALUE, actual->data);
	return message_from(text.data);
}

/* node-tap gives "at" as a map. */
static void find_mapped_place(struct failure *failure, const char *at)
{
	const char *file = strstr(at, "fileName: "), *line = strstr(at, "lineNumber: ");

	if (!file || !line || failure->file)
		return;
	file += strlen("fileName: ");
	line += strlen("lineNumber: ");
	failure->file = xstrndup(file, strcspn(file, "\n"));
	failure->line = take_number(&line);
}

void tap_point_describe(const struct tap_point *point, struct failure *failure)
{
	const char *details = buf_text(&point->details);
	const char *location = tap_point_value(point, TAP_LOCATION);

	failure->details = xstrdup(details);
	if (!point->key_indent) {
		failure->message = message_from(details);
		failure_find_frame(failure, details);
		return;
	}
	failure->message = yaml_message(point);
	find_mapped_place(failure, tap_point_value(point, TAP_AT));
	failure_find_place(failure, tap_point_value(point, TAP_AT));
	/* The location is the test's. A frame in the same file is the assertion's. */
	failure_find_place(failure, location);
	if (*location) {
		int line = failure->line;

		failure->line = 0;
		failure_find_place(failure, tap_point_value(point, TAP_STACK));
		failure->line = failure->line ? failure->line : line;
	}
	failure_find_place(failure, tap_point_value(point, TAP_STACK));
}

void tap_point_release(struct tap_point *point)
{
	buf_release(&point->description);
	buf_release(&point->details);
	for (int i = 0; i < TAP_KEY_COUNT; i++)
		buf_release(&point->values[i]);
}
