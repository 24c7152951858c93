/* What is worth keeping of a step's output, to say later why it failed and where. */
#pragma once

#include "base/buf.h"

#define EXCERPT_MAX_STREAM ((size_t)64 << 10)

/* An excerpt has these lines of its own: for lines left out, and between two streams. */
#define EXCERPT_GAP "[…]"
#define EXCERPT_NEXT_STREAM "[stderr]"

/*
 * Call it for stdout and then for stderr, which may be any bytes. It adds whole lines, at most
 * EXCERPT_MAX_STREAM bytes of UTF-8 with no NUL or terminal escapes: all of a short stream; of a
 * long one, the lines that explain failures or name places, with their context, and its end.
 */
void excerpt_add(struct buf *excerpt, const struct buf *stream);
