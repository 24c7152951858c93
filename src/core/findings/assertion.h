/* The few lines of a failure that say what was wrong. */
#pragma once

#include "base/buf.h"
#include "findings/transcript.h"

/*
 * Adds them to `out`, each with a newline, and leaves out frames and quoted source. The failure may
 * be a trace, TAP's YAML or whatever a test printed. True if they start with an exception.
 */
bool assertion_add(struct buf *out, struct passage failure);

/* The same for an example in Python's documentation. False, adding nothing, for other failures. */
bool assertion_add_doctest(struct buf *out, struct passage failure);

/* At most `max` bytes of UTF-8 with no escapes, and "failed" for nothing. The caller frees it. */
char *assertion_clip(const char *text, size_t max);
