#include "findings/assertion.h"

#include <string.h>

#include "base/lines.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "findings/place.h"

#define MAX_LINES 14
#define MAX_LINE 400

struct writer {
	struct buf *out;
	size_t count;
	size_t indent; /* of the first line, which all lose */
};

static void write_line(struct writer *writer, const char *text)
{
	size_t indent = indent_of(text), len;

	if (!text[indent] || writer->count >= MAX_LINES)
		return;
	if (!writer->count++)
		writer->indent = indent;
	text += indent < writer->indent ? indent : writer->indent;
	len = strlen(text);
	if (len > MAX_LINE)
		buf_printf(writer->out, "%.*s…\n", (int)utf8_whole_end(text, MAX_LINE), text);
	else
		buf_printf(writer->out, "%s\n", text);
}

/* The line without the mark that pytest, TAP or node puts before it. */
static const char *unmarked(const struct line *line)
{
	const char *text = skip_blanks(line->text);

	if (after_prefix(line->text, "E   "))
		return line->text + 1;
	return take_prefix(&text, "# ") || take_prefix(&text, "cause: ") ? text : line->text;
}

static bool is_yaml(struct passage failure)
{
	bool has_key = false;

	for (size_t i = 0; i < failure.count && i < 3; i++)
		has_key |= FITS(skip_blanks(failure.lines[i].text), "---", "duration_ms: *",
				"operator: *", "name: *", "message: *", "location: *",
				"failureType: *", "error: *'", "error: |-", "severity: *",
				"stack: |*");
	return has_key && failure.lines[0].kind != LINE_EXCEPTION;
}

/* Writes the values of the outermost `keys`; if `labelled`, with the keys. */
static void write_yaml(struct writer *writer, struct passage yaml, const char *const *keys,
		       bool labelled)
{
	size_t outermost = SIZE_MAX, inner = 0;
	bool wanted = false;

	for (size_t i = 0; i < yaml.count; i++) {
		const char *line = yaml.lines[i].text, *text = skip_blanks(line), *value;
		size_t indent = indent_of(line), len;
		auto_free char *unquoted = NULL;

		if (!*text || streq(text, "---") || yaml.lines[i].kind == LINE_FAILED_TEST)
			continue;
		if (indent > outermost) {
			inner = inner && inner < indent ? inner : indent;
			/* ava has its headings as quoted keys. */
			unquoted = line_fits(text, "'*': |-")
					   ? xstrndup(text + 1, strlen(text) - strlen("'': |-"))
					   : xstrdup(line + (labelled ? outermost : inner));
			if (wanted && yaml.lines[i].kind != LINE_FRAME)
				write_line(writer, unquoted);
			continue;
		}
		outermost = indent;
		inner = 0;
		if (!(wanted = line_fits_any(text, keys)))
			continue;
		value = skip_blanks(strchr(text, ':') + 1);
		len = FITS(value, "|", "|-", ">", ">-") ? 0 : strlen(value);
		if (labelled)
			unquoted = xstrndup(text, (size_t)(value - text) + len);
		else if (FITS(value, "'*'", "\"*\""))
			unquoted = xstrndup(value + 1, len - 2);
		else
			unquoted = xstrndup(value, len);
		write_line(writer, unquoted);
	}
}

static void write_from_yaml(struct writer *writer, struct passage yaml)
{
	static const char *const messages[] = { "message:*", "error:*", "details:*", NULL };
	static const char *const values[] = { "expected:*", "actual:*", "wanted:*", "found:*",
					      "got:*",      "diff:*",   "data:*",   NULL };

	write_yaml(writer, yaml, messages, false);
	write_yaml(writer, yaml, values, true);
}

/* pytest marks each exception of a chain with a run of "E", and the last ended the test. */
static size_t find_marked_exception(struct passage failure)
{
	size_t end = failure.count, start;

	while (end > 0 && !after_prefix(failure.lines[end - 1].text, "E   "))
		end--;
	if (!end)
		return failure.count;
	for (start = end - 1; start > 0 && FITS(failure.lines[start - 1].text, "E", "E   *");)
		start--;
	/* A syntax error quotes the source first. */
	return line_fits(failure.lines[start].text, "E * File \"*") ? end - 1 : start;
}

/* Where the exception is that ended the test, or failure.count. */
static size_t find_exception(struct passage failure)
{
	size_t found = find_marked_exception(failure), traceback = SIZE_MAX;
	bool wrapper = false; /* node has wrapped the test's error in one of its own */

	if (found < failure.count)
		return found;
	for (size_t i = 0; i < failure.count; i++) {
		const struct line *line = &failure.lines[i];
		const char *text = skip_blanks(line->text);

		if (line->kind == LINE_TRACEBACK) {
			traceback = indent_of(line->text);
		} else if (traceback != SIZE_MAX && *text && indent_of(line->text) <= traceback) {
			found = i;
			traceback = SIZE_MAX;
		} else if (wrapper ? after_prefix(text, "cause: ") != NULL
				   : line->kind == LINE_EXCEPTION && found == failure.count) {
			found = i;
			wrapper = strstr(text, "[ERR_TEST_FAILURE]");
		}
	}
	return found;
}

static void write_exception(struct writer *writer, struct passage failure, size_t start)
{
	bool pytest = after_prefix(failure.lines[start].text, "E   ");
	size_t blanks = 0;

	for (size_t i = start; i < failure.count; i++) {
		const struct line *line = &failure.lines[i];
		const char *text = skip_blanks(line->text);

		blanks = *text ? 0 : blanks + 1;
		/* Rust's message is on the lines after this one. */
		if (i + 1 < failure.count && line_fits(text, "thread '*panicked at *:"))
			continue;
		if (i > start &&
		    (pytest ? line->text[0] != 'E'
			    : blanks == 2 || line->kind == LINE_FRAME ||
				      line->kind == LINE_DIRECTORY ||
				      (line->kind == LINE_BLANK && *text) ||
				      (line->kind == LINE_SUMMARY && !indent_of(line->text)) ||
				      FITS(line->text, "\tpanic: *", "note: run with *", "}") ||
				      place_is_bare(text)))
			return;
		if (line->kind != LINE_BLANK && line->kind != LINE_SOURCE)
			write_line(writer, unmarked(line));
	}
}

static bool is_wording(const struct line *line)
{
	switch (line->kind) {
	case LINE_PLAIN:
	case LINE_MENTION:
	case LINE_ERROR:
	case LINE_WARNING:
		return !place_is_bare(line->text);
	default:
		return false;
	}
}

/* Of too many lines, those from the first that speaks of a failure, or else the last. */
static void write_wording(struct writer *writer, struct passage failure)
{
	size_t start = failure.count, count = 0;
	bool from_go = false;

	while (start > 0 && count < MAX_LINES)
		count += is_wording(&failure.lines[--start]);
	for (size_t i = 0; i < start; i++)
		if (failure.lines[i].kind == LINE_ERROR || failure.lines[i].kind == LINE_MENTION)
			start = i;
	for (size_t i = start; i < failure.count; i++) {
		const char *text = unmarked(&failure.lines[i]);
		struct place place;

		if (!is_wording(&failure.lines[i]))
			continue;
		/* Go puts a place before each message, and indents the message's other lines. */
		if (line_fits(text, "*.go:%: *") && place_find(text, &place) &&
		    place.start == text) {
			text = place.rest + (*place.rest == ':');
			from_go = true;
		}
		write_line(writer, from_go ? skip_blanks(text) : text);
	}
}

bool assertion_add(struct buf *out, struct passage failure)
{
	struct writer writer = { out };
	size_t exception;

	if (is_yaml(failure))
		write_from_yaml(&writer, failure);
	if (writer.count)
		return false;
	exception = find_exception(failure);
	if (exception < failure.count)
		write_exception(&writer, failure, exception);
	else
		write_wording(&writer, failure);
	return exception < failure.count;
}

/* pytest numbers the lines that lead up to the example, and ends with its place. */
bool assertion_add_doctest(struct buf *out, struct passage failure)
{
	struct writer writer = { out };
	size_t end = failure.count, start;

	while (end > 0 && !line_fits(failure.lines[end - 1].text, "*:%: DocTestFailure"))
		end--;
	start = end;
	while (start > 0 && !line_fits(failure.lines[start - 1].text, "% *>>> *"))
		start--;
	if (!start)
		return false;
	write_line(&writer, strstr(failure.lines[start - 1].text, ">>> "));
	for (size_t i = start; i + 1 < end; i++)
		write_line(&writer, failure.lines[i].text);
	return true;
}

char *assertion_clip(const char *text, size_t max)
{
	auto_buf struct buf plain = { 0 }, valid = { 0 };

	terminal_strip(&plain, text, strlen(text));
	utf8_repair(&valid, plain.data, plain.len);
	if (valid.len > max)
		buf_resize(&valid, utf8_whole_end(valid.data, max));
	buf_trim_end(&valid, " \t\n");
	return valid.len ? buf_steal(&valid) : xstrdup("failed");
}
