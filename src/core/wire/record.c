#include "wire/record.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/list.h"
#include "base/text.h"

#define RECORD_END "\nend\n"

static void put_escaped(struct buf *out, const char *key, const char *value, size_t len)
{
	buf_printf(out, "%s%s", key, len ? " " : "");
	for (size_t i = 0; i < len; i++) {
		unsigned char byte = (unsigned char)value[i];

		if (byte == '\\')
			buf_puts(out, "\\\\");
		else if (byte == '\n')
			buf_puts(out, "\\n");
		else if (byte < ' ' || byte > '~' || (byte == ' ' && i + 1 == len))
			buf_printf(out, "\\x%02x", byte);
		else
			buf_putc(out, byte);
	}
	buf_putc(out, '\n');
}

void record_put(struct buf *out, const char *key, const char *value)
{
	put_escaped(out, key, value, strlen(value));
}

/* Writes a line of the document for each line of the data, so that a patch stays readable. */
static void put_bytes(struct buf *out, const char *key, const struct buf *bytes)
{
	for (size_t at = 0, len; at < bytes->len; at += len) {
		const char *newline = memchr(bytes->data + at, '\n', bytes->len - at);

		len = newline ? (size_t)(newline - bytes->data) + 1 - at : bytes->len - at;
		put_escaped(out, key, bytes->data + at, len);
	}
}

void record_put_fields(struct buf *out, const struct record_field *fields, const void *base)
{
	for (const struct record_field *field = fields; field->key; field++) {
		const void *member = (const char *)base + field->offset;
		const struct list *list = member;

		if (field->type == RECORD_FLAG && *(const bool *)member)
			record_put(out, field->key, "");
		if (field->type == RECORD_NUMBER && *(const int64_t *)member)
			buf_printf(out, "%s %" PRId64 "\n", field->key, *(const int64_t *)member);
		if (field->type == RECORD_STRING && *(char *const *)member)
			record_put(out, field->key, *(char *const *)member);
		for (size_t i = 0; field->type == RECORD_LIST && i < list->len; i++)
			record_put(out, field->key, list->items[i]);
		if (field->type == RECORD_BYTES)
			put_bytes(out, field->key, member);
	}
}

static bool unescape_value(struct buf *out, const char *at, const char *end)
{
	while (at < end) {
		if (*at < ' ' || *at > '~')
			return false;
		if (*at != '\\') {
			buf_putc(out, *at++);
		} else if (end - at >= 2 && (at[1] == '\\' || at[1] == 'n')) {
			buf_putc(out, at[1] == 'n' ? '\n' : '\\');
			at += 2;
		} else if (end - at >= 4 && at[1] == 'x' && hex_value(at[2]) >= 0 &&
			   hex_value(at[3]) >= 0) {
			buf_putc(out, hex_value(at[2]) * 16 + hex_value(at[3]));
			at += 4;
		} else {
			return false;
		}
	}
	return true;
}

int record_next(struct record_reader *reader, struct error *err)
{
	const char *start = reader->next;
	const char *stop = memchr(start, '\n', (size_t)(reader->end - start));
	size_t key_len = strspn(start, LOWERCASE "-");

	reader->line++;
	if (!stop)
		return error_set(err, ERR_BAD_JOB, "line %d: cut off before 'end'", reader->line);
	reader->next = stop + 1;
	buf_resize(&reader->value, 0);
	if (key_len == 0 || key_len >= sizeof(reader->key) ||
	    (start[key_len] != ' ' && start + key_len != stop) ||
	    !unescape_value(&reader->value, start + key_len + 1, stop))
		return error_set(err, ERR_BAD_JOB, "line %d: not a key and a value", reader->line);
	memcpy(reader->key, start, key_len);
	reader->key[key_len] = '\0';
	if (!streq(reader->key, "end"))
		return 1;
	if (reader->value.len || reader->next != reader->end)
		return error_set(err, ERR_BAD_JOB, "line %d: text after 'end'", reader->line);
	return 0;
}

int record_open(struct record_reader *reader, const struct buf *text, const char *kind,
		struct error *err)
{
	*reader = (struct record_reader){ buf_text(text), buf_text(text) + text->len };
	if (record_next(reader, err) <= 0 || !streq(reader->key, kind))
		return error_set(err, ERR_BAD_JOB, "line 1: expected '%s'", kind);
	if (reader->value.len != 1 || reader->value.data[0] != '1')
		return error_set(err, ERR_BAD_JOB, "line 1: only version 1 of '%s' is known", kind);
	return 0;
}

/* False for a value of the wrong form, and for a second one where only one makes sense. */
static bool store_value(enum record_type type, void *member, const struct buf *value)
{
	const char *text = buf_text(value);

	if (type != RECORD_BYTES && strlen(text) != value->len)
		return false;
	switch (type) {
	case RECORD_FLAG:
		*(bool *)member = true;
		return value->len == 0;
	case RECORD_NUMBER:
		return *(int64_t *)member == 0 && parse_number(text, INT64_MAX / 4, member);
	case RECORD_STRING:
		if (*(char **)member)
			return false;
		*(char **)member = xstrdup(text);
		return true;
	case RECORD_LIST:
		list_add(member, text);
		return true;
	case RECORD_BYTES:
		buf_add(member, text, value->len);
		return true;
	}
	return false;
}

int record_store(const struct record_reader *reader, const struct record_field *fields, void *base,
		 struct error *err)
{
	const struct record_field *field = fields;

	while (field->key && !streq(field->key, reader->key))
		field++;
	if (!field->key)
		return error_set(err, ERR_BAD_JOB, "line %d: unknown key '%s'", reader->line,
				 reader->key);
	if (!store_value(field->type, (char *)base + field->offset, &reader->value))
		return error_set(err, ERR_BAD_JOB, "line %d: bad or repeated '%s'", reader->line,
				 reader->key);
	return 0;
}

void record_release_fields(const struct record_field *fields, void *base)
{
	for (const struct record_field *field = fields; field->key; field++) {
		void *member = (char *)base + field->offset;

		if (field->type == RECORD_STRING)
			free_pointer(member);
		if (field->type == RECORD_LIST)
			list_release(member);
		if (field->type == RECORD_BYTES)
			buf_release(member);
	}
}

void record_reader_release(struct record_reader *reader)
{
	buf_release(&reader->value);
}

int record_decode(const struct buf *text, const char *kind, const struct record_field *fields,
		  void *base, struct error *err)
{
	auto_with(record_reader_release) struct record_reader reader = { 0 };
	int more;

	if (record_open(&reader, text, kind, err) < 0)
		return -1;
	while ((more = record_next(&reader, err)) > 0)
		if (record_store(&reader, fields, base, err) < 0)
			return -1;
	return more;
}

void record_encode(struct buf *out, const char *kind, const struct record_field *fields,
		   const void *base)
{
	record_put(out, kind, "1");
	record_put_fields(out, fields, base);
	record_put(out, "end", "");
}

/*
 * How much can be read without passing the end of the document. This peeks into a socket. Other
 * descriptors cannot be peeked at, but nothing follows a document on them.
 */
static size_t safe_to_read(int fd, struct buf *text, size_t room)
{
	size_t overlap = text->len < strlen(RECORD_END) ? text->len : strlen(RECORD_END) - 1;
	char *at = buf_reserve(text, room);
	ssize_t got = recv(fd, at, room, MSG_PEEK);
	const char *end;

	if (got <= 0)
		return room;
	end = memmem(at - overlap, overlap + (size_t)got, RECORD_END, strlen(RECORD_END));
	return end ? (size_t)(end + strlen(RECORD_END) - at) : (size_t)got;
}

int record_receive(int fd, struct buf *text, size_t max, struct error *err)
{
	size_t end_len = strlen(RECORD_END);

	while (text->len < end_len ||
	       memcmp(text->data + text->len - end_len, RECORD_END, end_len) != 0) {
		size_t len = safe_to_read(fd, text, 65536);
		ssize_t got = read(fd, text->data + text->len, len);

		buf_resize(text, text->len + (got > 0 ? (size_t)got : 0));
		if (got < 0 && errno != EINTR)
			return error_sys(err, "cannot read the job");
		if (got == 0)
			return error_set(err, ERR_BAD_JOB, "the job is cut off before 'end'");
		if (text->len > max)
			return error_set(err, ERR_BAD_JOB, "the job is larger than %zu bytes", max);
	}
	return 0;
}
