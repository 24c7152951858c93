#include "runs/signed_url.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/text.h"
#include "digest/sha256.h"
#include "store/secrets.h"

#define SECRET_NAME "run_link"
#define LIFETIME (7 * DAY)

/* `expiry` is in seconds since 1970. */
static int write_key(struct db *db, const char *run, int64_t expiry, struct buf *key,
		     struct error *err)
{
	auto_free char *secret = NULL;
	unsigned char digest[SHA256_BYTES];

	if (secret_get(db, SECRET_NAME, &secret, err) < 0)
		return -1;
	buf_printf(key, "%s.%" PRId64 ".", run, expiry);
	hmac_sha256(secret, strlen(secret), key->data, key->len, digest);
	base64url_encode(key, digest, sizeof(digest));
	return 0;
}

int signed_url_make(struct db *db, const char *public_url, const char *run, char **url,
		    struct error *err)
{
	auto_buf struct buf key = { 0 };

	if (write_key(db, run, (now_ms() + LIFETIME) / SECOND, &key, err) < 0)
		return -1;
	/* A browser sends a fragment to nobody, so the key is in no proxy's log and no referrer. */
	*url = xasprintf("%s/#/runs/%s?key=%s", public_url, run, key.data);
	return 0;
}

static int refuse_link(const char *fault, struct error *err)
{
	return error_set(err, ERR_UNAUTHORIZED, "the link %s; sign in to see the run", fault);
}

int signed_url_check(struct db *db, const char *key, char **run, struct error *err)
{
	auto_list struct list parts = { 0 };
	auto_buf struct buf expected = { 0 };
	int64_t expiry;

	list_split(&parts, key, ".");
	if (parts.len != 3 || !parse_number(parts.items[1], INT64_MAX, &expiry))
		return refuse_link("is not valid", err);
	if (write_key(db, parts.items[0], expiry, &expected, err) < 0)
		return -1;
	if (expected.len != strlen(key) || CRYPTO_memcmp(expected.data, key, expected.len) != 0)
		return refuse_link("is not valid", err);
	if (expiry <= now_ms() / SECOND)
		return refuse_link("has expired", err);
	*run = xstrdup(parts.items[0]);
	return 0;
}

int signed_url_revoke_all(struct db *db, struct error *err)
{
	return secret_delete(db, SECRET_NAME, err);
}
