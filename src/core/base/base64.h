/* Base64. It needs no crypto library, since the command line links none. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

void base64_encode(struct buf *out, const void *data, size_t len);

/* The alphabet for URLs, without padding. */
void base64url_encode(struct buf *out, const void *data, size_t len);

/* Takes the standard alphabet, and ignores line breaks. */
bool base64_decode(struct buf *out, const char *text);

/* Takes what base64url_encode() gives. */
bool base64url_decode(struct buf *out, const char *text);
