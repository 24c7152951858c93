/* Decodes percent-encoding without libcurl, which not every program links. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* In a form, "+" is a space. False for a broken escape or a NUL. */
bool percent_decode(struct buf *out, const char *text, size_t len, bool form);
