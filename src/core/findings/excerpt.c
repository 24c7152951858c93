#include "findings/excerpt.h"

#include <jansson.h>
#include <string.h>

#include "base/terminal.h"
#include "base/text.h"
#include "base/utf8.h"
#include "findings/line_kind.h"
#include "findings/place.h"

#define KIB ((size_t)1024)
#define MAX_LINE 1000  /* in a long stream */
#define MIN_LINE 5     /* a shorter one explains nothing, and is not worth the time */
#define MAX_MARKS 1024 /* of a rank: half from the stream's start, and half from its end */
#define END_SHARE (10 * KIB)
#define MAX_REPEATS 4
#define SHAPE_SLOTS ((size_t)1 << 20)
#define GAP_SIZE sizeof(EXCERPT_GAP)
#define NOWHERE SIZE_MAX

enum rank {
	RANK_ERROR,
	RANK_DIRECTORY,
	RANK_PLACE,
	RANK_OTHER,
	RANK_NONE
};

/* A line that may be kept, and the last lines before it that named a directory or only a file. */
struct mark {
	size_t at, directory, file; /* offsets; the last two may be NOWHERE */
};

struct marks {
	struct mark items[MAX_MARKS];
	size_t seen;
};

struct selection {
	const struct buf *stream;
	struct buf line; /* the last that was read */
	struct marks marks[RANK_NONE];
	unsigned char repeats[SHAPE_SLOTS];
	unsigned char *kept; /* a bit for each offset at which a kept line starts */
	size_t used, limit;  /* bytes of the excerpt */
};

/*
 * After the stream's end has had its share, each round keeps lines until the excerpt is so long.
 * The last leaves room for one line more, which may have tripled in becoming UTF-8.
 */
static const struct round {
	enum rank rank;
	size_t before, after; /* lines of context */
	size_t limit;
} rounds[] = {
	{ RANK_ERROR, 0, 1, 24 * KIB },     { RANK_ERROR, 8, 24, 46 * KIB },
	{ RANK_DIRECTORY, 0, 0, 50 * KIB }, { RANK_PLACE, 1, 2, 57 * KIB },
	{ RANK_OTHER, 1, 2, 60 * KIB },
};

static bool is_printable_ascii(const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if ((text[i] < ' ' || text[i] > '~') && text[i] != '\t')
			return false;
	return true;
}

static void add_plain(struct buf *out, const char *text, size_t len, size_t max)
{
	auto_buf struct buf plain = { 0 };

	if (is_printable_ascii(text, len)) {
		buf_add(out, text, len < max ? len : max);
		return;
	}
	terminal_strip(&plain, text, len);
	utf8_repair(out, plain.data, plain.len > max ? utf8_whole_end(plain.data, max) : plain.len);
}

/*
 * Puts the text of the line at *at in `line`, and moves past it. False for an event of
 * `go test -json` that has no text.
 */
static bool read_line(const struct buf *stream, size_t *at, size_t max, struct buf *line)
{
	static const char key[] = "\"Output\":";
	const char *text = stream->data + *at, *newline = memchr(text, '\n', stream->len - *at);
	size_t len = newline ? (size_t)(newline - text) : stream->len - *at;
	json_auto_t *output = NULL;

	*at += len + (newline != NULL);
	buf_resize(line, 0);
	if (*text == '{' && FITS(text, "{\"Time\":*", "{\"Action\":*", "{\"ImportPath\":*") &&
	    memmem(text, len, "\"Action\":", strlen("\"Action\":"))) {
		const char *value = memmem(text, len, key, strlen(key));

		if (!value)
			return false;
		value += strlen(key);
		if (*value == '"')
			output = json_loadb(
				value, len - (size_t)(value - text),
				JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
	}
	if (output) {
		text = json_string_value(output);
		len = json_string_length(output);
		len -= len && text[len - 1] == '\n';
	}
	add_plain(line, text, len, max);
	return true;
}

/* Adds nothing, and returns false, if the stream's text is over `room`. */
static bool add_whole(struct buf *excerpt, const struct buf *stream, size_t room)
{
	auto_buf struct buf line = { 0 }, text = { 0 };

	for (size_t at = 0; at < stream->len && text.len <= room;)
		if (read_line(stream, &at, room + 4, &line))
			buf_printf(&text, "%s\n", buf_text(&line));
	if (text.len <= room)
		buf_puts(excerpt, buf_text(&text));
	return text.len <= room;
}

static enum rank rank_of(const char *line)
{
	enum line_kind kind = line_kind(line);
	struct place place;

	switch (kind) {
	case LINE_FAILED_TEST:
	case LINE_TRACEBACK:
	case LINE_EXCEPTION:
	case LINE_ERROR:
		return RANK_ERROR;
	case LINE_DIRECTORY:
		return RANK_DIRECTORY;
	case LINE_WARNING:
		return RANK_PLACE;
	case LINE_PLAIN:
	case LINE_MENTION:
		if (place_find(line, &place))
			return RANK_PLACE;
		return kind == LINE_MENTION ? RANK_OTHER : RANK_NONE;
	case LINE_SUMMARY:
		return strstr(line, "***") ? RANK_DIRECTORY : RANK_NONE;
	default:
		return RANK_NONE;
	}
}

/* Where the nth mark of a rank is, if it is among the first or the last. */
static size_t slot_of(size_t nth)
{
	const size_t half = MAX_MARKS / 2;

	return nth < half ? nth : half + nth % half;
}

static void mark_lines(struct selection *selection)
{
	size_t directory = NOWHERE, file = NOWHERE, previous = NOWHERE;

	for (size_t at = 0, next = 0; next < selection->stream->len; previous = at, at = next) {
		const char *line;
		unsigned char *repeats;
		struct marks *marks;
		enum rank rank;

		read_line(selection->stream, &next, MAX_LINE, &selection->line);
		line = buf_text(&selection->line);
		/* eslint names a file once, above all its findings. */
		if (*line != ' ' || !line_fits(skip_blanks(line), "%:% *"))
			file = NOWHERE;
		else if (file == NOWHERE)
			file = previous;
		if (selection->line.len < MIN_LINE || (rank = rank_of(line)) == RANK_NONE)
			continue;
		/* A line that is printed over and over must not crowd out the one that is not. */
		repeats = &selection->repeats[line_shape(line) % SHAPE_SLOTS];
		if (*repeats < MAX_REPEATS)
			++*repeats;
		else if (rank == RANK_ERROR || rank == RANK_PLACE)
			rank = RANK_OTHER;
		marks = &selection->marks[rank];
		marks->items[slot_of(marks->seen)] = (struct mark){ at, directory, file };
		marks->seen++;
		if (rank == RANK_DIRECTORY)
			directory = at;
	}
}

static bool is_kept(const struct selection *selection, size_t at)
{
	return selection->kept[at / 8] >> at % 8 & 1;
}

/* The start of the line before the one at `at`, which is not 0. */
static size_t line_before(const struct buf *stream, size_t at)
{
	const char *newline = memrchr(stream->data, '\n', at - 1);

	return newline ? (size_t)(newline - stream->data) + 1 : 0;
}

static size_t line_after(const struct buf *stream, size_t at)
{
	const char *newline = memchr(stream->data + at, '\n', stream->len - at);

	return newline ? (size_t)(newline - stream->data) + 1 : stream->len;
}

/* False if the limit has been reached. The line that reaches it is kept whole. */
static bool keep_line(struct selection *selection, size_t at)
{
	size_t next = at;

	if (selection->used >= selection->limit)
		return false;
	if (at == NOWHERE || is_kept(selection, at))
		return true;
	read_line(selection->stream, &next, MAX_LINE, &selection->line);
	selection->used += selection->line.len + 1;
	/* A line beside a kept one adds no gap. */
	if (!is_kept(selection, next) &&
	    !(at && is_kept(selection, line_before(selection->stream, at))))
		selection->used += GAP_SIZE;
	selection->kept[at / 8] |= (unsigned char)(1 << at % 8);
	return true;
}

static void keep_before(struct selection *selection, size_t at, size_t count)
{
	while (at > 0 && count-- > 0 &&
	       keep_line(selection, at = line_before(selection->stream, at)))
		continue;
}

static void keep_after(struct selection *selection, size_t at, size_t count)
{
	while (count-- > 0 && (at = line_after(selection->stream, at)) < selection->stream->len &&
	       keep_line(selection, at))
		continue;
}

static bool keep_mark(struct selection *selection, const struct mark *mark,
		      const struct round *round)
{
	if (!keep_line(selection, mark->directory) || !keep_line(selection, mark->file) ||
	    !keep_line(selection, mark->at))
		return false;
	keep_after(selection, mark->at, round->after);
	keep_before(selection, mark->at, round->before);
	return true;
}

/* A compiler's first error matters most and a test runner's come last, so it takes both in turn. */
static void keep_round(struct selection *selection, const struct round *round)
{
	const struct marks *marks = &selection->marks[round->rank];

	selection->limit = round->limit;
	for (size_t i = 0; i < marks->seen && i < MAX_MARKS; i++) {
		size_t nth = i % 2 ? marks->seen - 1 - i / 2 : i / 2;

		if (!keep_mark(selection, &marks->items[slot_of(nth)], round))
			return;
	}
}

static void add_kept(struct buf *excerpt, struct selection *selection)
{
	size_t end = 0;

	for (size_t at = 0; at < selection->stream->len;) {
		if (!is_kept(selection, at)) {
			at++;
			continue;
		}
		if (at > end)
			buf_puts(excerpt, EXCERPT_GAP "\n");
		if (read_line(selection->stream, &at, MAX_LINE, &selection->line))
			buf_printf(excerpt, "%s\n", buf_text(&selection->line));
		end = at;
	}
}

static void add_selection(struct buf *excerpt, const struct buf *stream)
{
	auto_free struct selection *selection = xcalloc(1, sizeof(*selection));
	auto_free unsigned char *kept = xcalloc(stream->len / 8 + 1, 1);

	selection->stream = stream;
	selection->kept = kept;
	mark_lines(selection);
	selection->limit = END_SHARE;
	keep_before(selection, stream->len, SIZE_MAX);
	for (size_t i = 0; i < COUNT(rounds); i++)
		keep_round(selection, &rounds[i]);
	add_kept(excerpt, selection);
	buf_release(&selection->line);
}

void excerpt_add(struct buf *excerpt, const struct buf *stream)
{
	size_t room = EXCERPT_MAX_STREAM,
	       bom = after_prefix(buf_text(stream), UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	const struct buf text = { (char *)buf_text(stream) + bom, stream->len - bom };

	if (!text.len)
		return;
	if (excerpt->len) {
		buf_puts(excerpt, EXCERPT_NEXT_STREAM "\n");
		room -= sizeof(EXCERPT_NEXT_STREAM);
	}
	if (!add_whole(excerpt, &text, room))
		add_selection(excerpt, &text);
}
