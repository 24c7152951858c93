/* The signatures on webhooks. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "github/secret_file.h"

#define SIGNATURE_PREFIX "sha256="

/* Whether `header`, an X-Hub-Signature-256 or NULL, signs exactly these bytes. Constant-time. */
bool signature_valid(const struct buf *secret, const struct buf *body, const char *header);

/* The same for any of the secrets that the file now holds, one a line. */
bool signature_valid_in(struct secret_file *secrets, const struct buf *body, const char *header);
