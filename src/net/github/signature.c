#include "github/signature.h"

#include <openssl/crypto.h>
#include <string.h>

#include "base/lock.h"
#include "base/text.h"
#include "digest/sha256.h"

#define SHORTEST_LINE 8

bool signature_valid(const struct buf *secret, const struct buf *body, const char *header)
{
	const char *claimed = header ? after_prefix(header, SIGNATURE_PREFIX) : NULL;
	unsigned char digest[SHA256_BYTES];
	auto_free char *expected = NULL;

	if (!claimed || strlen(claimed) != SHA256_HEX_LENGTH || secret->len == 0)
		return false;
	hmac_sha256(secret->data, secret->len, buf_text(body), body->len, digest);
	expected = sha256_to_hex(digest);
	return CRYPTO_memcmp(expected, claimed, SHA256_HEX_LENGTH) == 0;
}

static void copy_secrets(struct secret_file *secrets, struct buf *copy)
{
	LOCK(&secrets->lock);

	secret_file_refresh(secrets);
	buf_add(copy, secrets->text.data, secrets->text.len);
}

bool signature_valid_in(struct secret_file *secrets, const struct buf *body, const char *header)
{
	auto_with(buf_wipe) struct buf all = { 0 };
	struct buf line = { 0 };

	copy_secrets(secrets, &all);
	if (signature_valid(&all, body, header))
		return true;
	/*
	 * Short lines and comments are not taken as secrets, as they would be easy to guess. A
	 * short line can be part of a binary secret that happens to hold a line end.
	 */
	for (size_t at = 0; at < all.len; at += line.len + 1) {
		line = (struct buf){ all.data + at, strcspn(all.data + at, "\r\n") };
		if (line.len >= SHORTEST_LINE && line.len < all.len &&
		    !after_prefix(line.data, "# ") && signature_valid(&line, body, header))
			return true;
	}
	return false;
}
