#include "github/signature.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/text.h"

#define HEX_LENGTH ((size_t)2 * SHA256_DIGEST_LENGTH)

#define SHORTEST_LINE 8

static char *digest_text(const unsigned char *digest)
{
	char *text = xcalloc(HEX_LENGTH + 1, 1);

	for (size_t i = 0; i < HEX_LENGTH; i++)
		text[i] = HEX_DIGITS[i % 2 ? digest[i / 2] & 15 : digest[i / 2] >> 4];
	return text;
}

char *sha256_hex(const void *data, size_t len)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	if (!SHA256(data, len, digest))
		abort();
	return digest_text(digest);
}

static void free_context(EVP_MD_CTX **context)
{
	EVP_MD_CTX_free(*context);
}

int sha256_of_file(int fd, int64_t size, char **hex, struct error *err)
{
	auto_with(free_context) EVP_MD_CTX *context = EVP_MD_CTX_new();
	unsigned char block[65536], digest[SHA256_DIGEST_LENGTH];
	ssize_t len;

	if (!context || !EVP_DigestInit(context, EVP_sha256()))
		abort();
	for (int64_t at = 0; at < size; at += len) {
		if ((len = pread(fd, block, MIN(sizeof(block), (size_t)(size - at)), at)) <= 0)
			return error_sys(err, "cannot read the file back");
		if (!EVP_DigestUpdate(context, block, (size_t)len))
			abort();
	}
	if (!EVP_DigestFinal(context, digest, NULL))
		abort();
	*hex = digest_text(digest);
	return 0;
}

void hmac_sha256(const void *key, size_t key_len, const void *data, size_t len,
		 unsigned char digest[HMAC_BYTES])
{
	if (!HMAC(EVP_sha256(), key, (int)key_len, data, len, digest, NULL))
		abort();
}

bool signature_valid(const struct buf *secret, const struct buf *body, const char *header)
{
	const char *claimed = header ? after_prefix(header, SIGNATURE_PREFIX) : NULL;
	unsigned char digest[SHA256_DIGEST_LENGTH];
	auto_free char *expected = NULL;

	if (!claimed || strlen(claimed) != HEX_LENGTH || secret->len == 0)
		return false;
	hmac_sha256(secret->data, secret->len, buf_text(body), body->len, digest);
	expected = digest_text(digest);
	return CRYPTO_memcmp(expected, claimed, HEX_LENGTH) == 0;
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
	 * Raw random bytes can hold line ends, and a short piece of them would be easy to guess. So
	 * would a remark that labels a secret.
	 */
	for (size_t at = 0; at < all.len; at += line.len + 1) {
		line = (struct buf){ all.data + at, strcspn(all.data + at, "\r\n") };
		if (line.len >= SHORTEST_LINE && line.len < all.len &&
		    !after_prefix(line.data, "# ") && signature_valid(&line, body, header))
			return true;
	}
	return false;
}
