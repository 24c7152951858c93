/* Turning bytes into text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"

#define UTF8_BOM "\xef\xbb\xbf"

/* Adds `data` to `out`, with U+FFFD for each piece that is not UTF-8, as browsers do. */
void utf8_repair(struct buf *out, const char *data, size_t len);

bool utf8_valid(const char *data, size_t len);

/* `len`, less the bytes of a last character that has been cut short. */
size_t utf8_whole_end(const char *data, size_t len);

/* How many bytes at the start belong to a character that began earlier. */
size_t utf8_whole_start(const char *data, size_t len);
