/* The head of an HTTP/1 message. Anything that two parsers might read differently is refused. */
#pragma once

#include "base/buf.h"
#include "base/list.h"

#define HEAD_MAX_BYTES ((size_t)64 << 10)

/* All zeros is none. */
struct head {
	char *first; /* the request line or the status line */
	struct list fields;
};

#define auto_head auto_with(head_release)

/* Takes a head from the front of `in`. Returns 1, 0 if it is not all there, or -1 if it is bad. */
int head_take(struct buf *in, struct head *head);

/* The value in `field` if that is its name, and otherwise NULL. */
const char *field_value(const char *field, const char *name);

/* How many fields have that name. *value becomes the last one's, or NULL. */
size_t head_find(const struct head *head, const char *name, const char **value);

/* Whether the sender will take another message on the same connection. */
bool head_keeps_alive(const struct head *head);

void head_release(struct head *head);
