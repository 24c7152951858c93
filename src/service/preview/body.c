#include "preview/body.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/text.h"

#define MAX_LINE 8192
#define MAX_SIZE_DIGITS 15

bool body_begin(struct body *body, const struct head *head, enum body_stage otherwise)
{
	const char *length, *coding;

	*body = (struct body){ otherwise };
	if (head_find(head, "content-length", &length) +
		    head_find(head, "transfer-encoding", &coding) >
	    1)
		return false;
	if (coding) {
		body->stage = BODY_CHUNK_SIZE;
		return strcasecmp(coding, "chunked") == 0;
	}
	if (length && !parse_number(length, INT64_MAX, &body->left))
		return false;
	if (length)
		body->stage = body->left ? BODY_SIZED : BODY_ENDED;
	return true;
}

static bool read_chunk_size(struct body *body, const char *line)
{
	size_t digits = 0;

	for (; digits < MAX_SIZE_DIGITS && hex_value(line[digits]) >= 0; digits++)
		body->left = body->left * 16 + hex_value(line[digits]);
	body->stage = body->left ? BODY_CHUNK_DATA : BODY_TRAILER;
	return digits && (line[digits] == '\r' || line[digits] == ';');
}

static ssize_t scan_line(struct body *body, const char *data, size_t len)
{
	const char *end = memchr(data, '\n', MIN(len, MAX_LINE));
	bool valid = true, empty = end && end - data == 1;

	if (!end)
		return len < MAX_LINE ? 0 : -1;
	if (end == data || memchr(data, '\r', (size_t)(end - data)) != end - 1)
		return -1;
	if (body->stage == BODY_CHUNK_SIZE) {
		valid = read_chunk_size(body, data);
	} else if (body->stage == BODY_CHUNK_END) {
		valid = empty;
		body->stage = BODY_CHUNK_SIZE;
	} else if (empty) {
		body->stage = BODY_ENDED;
	}
	return valid ? end - data + 1 : -1;
}

static ssize_t scan_piece(struct body *body, const char *data, size_t len)
{
	int64_t taken = MIN(body->left, (int64_t)len);

	if (body->stage == BODY_ENDLESS)
		return (ssize_t)len;
	if (body->stage != BODY_SIZED && body->stage != BODY_CHUNK_DATA)
		return scan_line(body, data, len);
	body->left -= taken;
	if (body->left == 0)
		body->stage = body->stage == BODY_SIZED ? BODY_ENDED : BODY_CHUNK_END;
	return taken;
}

ssize_t body_scan(struct body *body, const char *data, size_t len)
{
	size_t used = 0;

	for (ssize_t piece = 1; piece && used < len && body->stage != BODY_ENDED;) {
		if ((piece = scan_piece(body, data + used, len - used)) < 0)
			return -1;
		used += (size_t)piece;
	}
	return (ssize_t)used;
}
