#include "reports/details.h"

#include <string.h>
#include <sys/param.h>

#include "base/lines.h"
#include "base/text.h"
#include "base/utf8.h"

#define KEPT_END ((size_t)4096)
#define GAP "\n[...]\n"
#define MAX_MESSAGE ((size_t)1000)
#define MAX_MESSAGE_LINES 10

void details_add(struct buf *details, const char *text, size_t len)
{
	size_t head, tail;

	buf_add(details, text, len);
	if (details->len <= 3 * KEPT_END)
		return;
	head = utf8_whole_end(details->data, KEPT_END);
	tail = details->len - KEPT_END;
	tail += utf8_whole_start(details->data + tail, KEPT_END);
	memcpy(details->data + head, GAP, sizeof(GAP));
	head += strlen(GAP);
	memmove(details->data + head, details->data + tail, details->len - tail);
	buf_resize(details, head + details->len - tail);
}

void details_add_line(struct buf *details, const char *line)
{
	details_add(details, line, strlen(line));
	details_add(details, "\n", 1);
}

static const char *next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line == '\n');
}

static bool is_frame(const char *line)
{
	const char *text = line + strspn(line, " \t");

	return (text > line && (after_prefix(text, "at ") || after_prefix(text, "❯ "))) ||
	       after_prefix(text, "stack backtrace:") || after_prefix(text, "note: run with ") ||
	       after_prefix(line, "goroutine ");
}

/* Mocha gives a message, and then a trace that starts with "Error: " and the message again. */
static bool repeats(const char *line, size_t len, const char *first)
{
	size_t first_len = strcspn(first, "\n");

	return len > first_len + 2 && after_prefix(line + len - first_len - 2, ": ") &&
	       memcmp(line + len - first_len, first, first_len) == 0;
}

char *message_from(const char *text)
{
	const char *first = text + strspn(text, " \t\n");
	auto_buf struct buf message = { 0 };
	int count = 0;

	for (const char *line = first; *line && count < MAX_MESSAGE_LINES; line = next_line(line)) {
		size_t len = strcspn(line, "\n");

		if (is_frame(line) || repeats(line, len, first))
			break;
		if (strspn(line, " \t") == len)
			continue;
		buf_add(&message, line, MIN(len, MAX_MESSAGE));
		buf_putc(&message, '\n');
		count++;
	}
	if (message.len == 0)
		return NULL;
	return xstrndup(message.data,
			utf8_whole_end(message.data, MIN(message.len - 1, MAX_MESSAGE)));
}

static void try_word(struct failure *failure, const char *word, size_t len)
{
	auto_free char *copy = xstrndup(word, len);
	char *path = copy + (after_prefix(copy, "file://") ? strlen("file://") : 0);
	char *colon = strchr(path, ':');
	const char *rest = colon ? colon + 1 : "";
	int line = take_number(&rest);

	if (!colon || line <= 0)
		return;
	*colon = '\0';
	if (!strpbrk(path, LOWERCASE) || !strchr(path, '.') || strstr(path, "node_modules/"))
		return;
	if (!failure->file)
		failure->file = xstrdup(path);
	else if (!ends_with(failure->file, path) && !ends_with(path, failure->file))
		return;
	failure->line = line;
}

static void find_place_in_line(struct failure *failure, const char *text)
{
	while (*text && *text != '\n' && failure->line <= 0) {
		size_t len = strcspn(text, " \t\n()[]'\"");

		if (memchr(text, ':', len))
			try_word(failure, text, len);
		text += len ? len : 1;
	}
}

void failure_find_place(struct failure *failure, const char *text)
{
	for (; *text && failure->line <= 0; text = next_line(text))
		find_place_in_line(failure, text);
}

void failure_find_frame(struct failure *failure, const char *trace)
{
	for (; *trace && failure->line <= 0; trace = next_line(trace))
		if (*trace == ' ' && is_frame(trace))
			find_place_in_line(failure, trace);
}
