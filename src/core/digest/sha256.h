/* SHA-256 and its HMAC, from OpenSSL. The caller frees each text that is returned. */
#pragma once

#include <stddef.h>

#include "base/error.h"

#define SHA256_BYTES 32
#define SHA256_HEX_LENGTH ((size_t)2 * SHA256_BYTES)

char *sha256_hex(const void *data, size_t len);

/* The same for the first `size` bytes of a file. */
int sha256_of_file(int fd, int64_t size, char **hex, struct error *err);

void hmac_sha256(const void *key, size_t key_len, const void *data, size_t len,
		 unsigned char digest[SHA256_BYTES]);

char *sha256_to_hex(const unsigned char digest[SHA256_BYTES]);
