/* Digests, and the signatures on webhooks. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "github/secret_file.h"

/* SHA-256, in hex. The caller frees it. */
char *sha256_hex(const void *data, size_t len);

/* The same for the first `size` bytes of a file. */
int sha256_of_file(int fd, int64_t size, char **hex, struct error *err);

#define HMAC_BYTES 32

/* HMAC-SHA256. */
void hmac_sha256(const void *key, size_t key_len, const void *data, size_t len,
		 unsigned char digest[HMAC_BYTES]);

#define SIGNATURE_PREFIX "sha256="

/* Whether `header`, an X-Hub-Signature-256 or NULL, signs exactly these bytes. Constant-time. */
bool signature_valid(const struct buf *secret, const struct buf *body, const char *header);

/* The same for any of the secrets that the file now holds, one a line. */
bool signature_valid_in(struct secret_file *secrets, const struct buf *body, const char *header);
