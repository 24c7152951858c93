/* Finds where an HTTP/1 body ends, as it streams past unchanged. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "preview/head.h"

enum body_stage {
	BODY_ENDED,
	BODY_ENDLESS, /* it lasts as long as the connection */
	BODY_SIZED,
	BODY_CHUNK_SIZE,
	BODY_CHUNK_DATA,
	BODY_CHUNK_END,
	BODY_TRAILER,
};

struct body {
	enum body_stage stage;
	int64_t left; /* of the body, or of the chunk */
};

/* `otherwise` is the stage if the head gives no length. False if its length is ambiguous. */
bool body_begin(struct body *body, const struct head *head, enum body_stage otherwise);

/*
 * How many of these bytes are known to belong to the body, or -1 if it is malformed. Unless it has
 * ended, pass the remaining bytes again when more have arrived.
 */
ssize_t body_scan(struct body *body, const char *data, size_t len);
