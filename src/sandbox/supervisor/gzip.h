/* Compression by the machine's gzip, as the supervisor has no library but libc. */
#pragma once

#include "base/buf.h"
#include "supervisor/process.h"

/* Fills `out`, with gzip running as `identity`. False if it is not installed, or failed. */
bool gzip_compress(const struct buf *data, const struct identity *identity, struct buf *out);
