#include "preview/head.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/text.h"

#define NAME_CHARACTERS ALPHANUMERIC "!#$%&'*+-.^_`|~"

static bool add_line(struct head *head, const char *start, size_t len)
{
	auto_free char *line = xstrndup(start, len);
	size_t name = strspn(line, NAME_CHARACTERS);

	if (strcspn(line, "\r\n") != len)
		return false;
	while (len && strchr(" \t", line[len - 1]))
		line[--len] = '\0';
	if (!head->first) {
		head->first = steal(line);
		return true;
	}
	list_add(&head->fields, line);
	return name && line[name] == ':';
}

int head_take(struct buf *in, struct head *head)
{
	const char *text = buf_text(in),
		   *end = memmem(text, MIN(in->len, HEAD_MAX_BYTES), "\r\n\r\n", 4);

	if (!end)
		return in->len < HEAD_MAX_BYTES ? 0 : -1;
	for (const char *at = text; at <= end;) {
		const char *stop = memmem(at, (size_t)(end - at) + 2, "\r\n", 2);

		if (!add_line(head, at, (size_t)(stop - at)))
			return -1;
		at = stop + 2;
	}
	buf_consume(in, (size_t)(end - text) + 4);
	return 1;
}

const char *field_value(const char *field, const char *name)
{
	size_t len = strlen(name);

	if (strncasecmp(field, name, len) != 0 || field[len] != ':')
		return NULL;
	return field + len + 1 + strspn(field + len + 1, " \t");
}

size_t head_find(const struct head *head, const char *name, const char **value)
{
	size_t count = 0;

	*value = NULL;
	for (size_t i = 0; i < head->fields.len; i++) {
		const char *found = field_value(head->fields.items[i], name);

		if (found) {
			*value = found;
			count++;
		}
	}
	return count;
}

bool head_keeps_alive(const struct head *head)
{
	const char *connection;

	if (head_find(head, "connection", &connection) && strcasestr(connection, "close"))
		return false;
	return after_prefix(head->first, "HTTP/1.1 ") || ends_with(head->first, " HTTP/1.1");
}

void head_release(struct head *head)
{
	free_pointer(&head->first);
	list_release(&head->fields);
}
