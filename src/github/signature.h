/* Digests, and the signatures on webhooks. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* SHA-256, in hex. The caller frees it. */
char *sha256_hex(const void *data, size_t len);

/* Whether `header`, an X-Hub-Signature-256 or NULL, signs exactly these bytes. Constant-time. */
bool signature_valid(const struct buf *secret, const struct buf *body, const char *header);
