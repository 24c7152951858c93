/* zlib, on buffers. */
#pragma once

#include "base/buf.h"

/* Fills the empty `out`. */
void compress_bytes(const struct buf *data, struct buf *out);

/* Fills the empty `out` from that form or gzip's. False if it is damaged, or over `max` bytes. */
bool decompress_bytes(const struct buf *data, size_t max, struct buf *out);
