#include "runs/preview_url.h"

#include <openssl/crypto.h>
#include <string.h>
#include <strings.h>

#include "base/id.h"
#include "base/text.h"
#include "digest/sha256.h"

#define RUN_PREFIX "run_"
#define KEY_BYTES 32

/* With the id's 28 digits, it fits in the 63 characters of a DNS label. */
#define SIGNATURE_BYTES ((size_t)16)

void preview_urls_init(struct preview_urls *urls, const char *url, const char *key)
{
	const char *authority = strstr(url, "://") + strlen("://");

	*urls = (struct preview_urls){ key ? xstrdup(key) : random_hex(KEY_BYTES),
				       xstrndup(url, (size_t)(authority - url)),
				       xstrdup(authority) };
}

static void add_label(const struct preview_urls *urls, const char *run, struct buf *out)
{
	unsigned char digest[SHA256_BYTES];

	hmac_sha256(urls->key, strlen(urls->key), run, strlen(run), digest);
	buf_puts(out, run + strlen(RUN_PREFIX));
	for (size_t i = 0; i < SIGNATURE_BYTES; i++)
		buf_printf(out, "%02x", digest[i]);
}

char *preview_url_make(const struct preview_urls *urls, const char *run)
{
	auto_buf struct buf label = { 0 };

	add_label(urls, run, &label);
	return xasprintf("%s%s.%s/", urls->scheme, label.data, urls->authority);
}

/* The port is not compared, as a proxy in front may change it. */
static bool is_our_domain(const struct preview_urls *urls, const char *authority)
{
	size_t len = strcspn(authority, ":");

	return len == strcspn(urls->authority, ":") &&
	       strncasecmp(authority, urls->authority, len) == 0;
}

char *preview_url_run(const struct preview_urls *urls, const char *host)
{
	size_t len = strspn(host, HEX_DIGITS);
	auto_buf struct buf label = { 0 };
	auto_free char *run = NULL;

	if (len <= 2 * SIGNATURE_BYTES || host[len] != '.' || !is_our_domain(urls, host + len + 1))
		return NULL;
	run = xasprintf(RUN_PREFIX "%.*s", (int)(len - 2 * SIGNATURE_BYTES), host);
	add_label(urls, run, &label);
	return CRYPTO_memcmp(label.data, host, len) == 0 ? steal(run) : NULL;
}

void preview_urls_release(struct preview_urls *urls)
{
	free(urls->key);
	free(urls->scheme);
	free(urls->authority);
	*urls = (struct preview_urls){ 0 };
}
