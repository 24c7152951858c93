#include "digest/sha256.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"

char *sha256_to_hex(const unsigned char digest[SHA256_BYTES])
{
	char *text = xcalloc(SHA256_HEX_LENGTH + 1, 1);

	for (size_t i = 0; i < SHA256_HEX_LENGTH; i++)
		text[i] = HEX_DIGITS[i % 2 ? digest[i / 2] & 15 : digest[i / 2] >> 4];
	return text;
}

char *sha256_hex(const void *data, size_t len)
{
	unsigned char digest[SHA256_BYTES];

	if (!SHA256(data, len, digest))
		abort();
	return sha256_to_hex(digest);
}

static void free_context(EVP_MD_CTX **context)
{
	EVP_MD_CTX_free(*context);
}

int sha256_of_file(int fd, int64_t size, char **hex, struct error *err)
{
	auto_with(free_context) EVP_MD_CTX *context = EVP_MD_CTX_new();
	unsigned char block[65536], digest[SHA256_BYTES];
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
	*hex = sha256_to_hex(digest);
	return 0;
}

void hmac_sha256(const void *key, size_t key_len, const void *data, size_t len,
		 unsigned char digest[SHA256_BYTES])
{
	if (!HMAC(EVP_sha256(), key, (int)key_len, data, len, digest, NULL))
		abort();
}
