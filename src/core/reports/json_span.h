/*
 * Steps through JSON where it lies. Jansson builds a tree many times the size of its input, and
 * refuses the lone surrogates that JavaScript writes, so it only decodes single strings here.
 */
#pragma once

#include "base/buf.h"

/* The text of one value. All zeros is a value that is absent. */
struct json_span {
	const char *start, *end;
};

/* Finds the end of the value at the start of `text`. It is absent if a NUL comes first. */
struct json_span json_span_at(const char *text);

/* Puts the value of each of an object's members that is named in `keys` at the same place. */
void json_span_pick(struct json_span object, const char *const *keys, struct json_span *values,
		    size_t count);

/* Moves *item, which starts as absent, to the array's next item. False after the last. */
bool json_span_next(struct json_span array, struct json_span *item);

/* Whether it is written exactly so. A string has its quotes. */
bool json_span_is(struct json_span value, const char *json);

/* If it is a string, adds its text to `out`. */
void json_span_add_text(struct json_span value, struct buf *out);
