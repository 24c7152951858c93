#include "github/oidc.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "github/github.h"

#define KEYS_LIFETIME HOUR
#define KEYS_REFETCH_PAUSE (10 * SECOND) /* since anyone's token can cause a fetch */
#define CLOCK_SKEW MINUTE
#define LEAST_KEY_BITS 2048

static char *default_issuer(const char *api_url)
{
	auto_free char *api = github_api_base(api_url);
	const char *site = after_prefix(api, "https://api.");

	if (github_is_server(api))
		return xasprintf("%.*s/_services/token", (int)(strlen(api) - strlen("/api/v3")),
				 api);
	if (site && ends_with(site, ".ghe.com"))
		return xasprintf("https://token.actions.%s", site);
	return xstrdup(streq(site, "github.com") ? "https://token.actions.githubusercontent.com"
						 : api);
}

void oidc_init(struct oidc *oidc, const struct github_config *config)
{
	*oidc = (struct oidc){ config->oidc_issuer ? xstrdup(config->oidc_issuer)
						   : default_issuer(config->api_url),
			       PTHREAD_MUTEX_INITIALIZER };
}

static int fetch_json(const char *url, json_t **json, struct error *err)
{
	auto_reply struct http_reply reply = { 0 };

	if (http_send(&(struct http_request){ "GET", url, .timeout_ms = 10 * SECOND }, &reply,
		      err) < 0)
		return -1;
	if (reply.status != 200 || json_parse(buf_text(&reply.body), reply.body.len, json, err) < 0)
		return error_retry(err, ERR_GITHUB_UNAVAILABLE, SECOND,
				   "cannot read '%s' (status %d)", url, reply.status);
	return 0;
}

static int fetch_keys(struct oidc *oidc, struct error *err)
{
	auto_free char *url = xasprintf("%s/.well-known/openid-configuration", oidc->issuer);
	auto_json json_t *discovery = NULL, *set = NULL;
	const char *keys_url;

	if (fetch_json(url, &discovery, err) < 0)
		return -1;
	keys_url = json_text_at(discovery, "jwks_uri");
	if (!keys_url || !streq(json_text_at(discovery, "issuer"), oidc->issuer) ||
	    (after_prefix(url, "https://") && !after_prefix(keys_url, "https://")))
		return error_set(err, ERR_UNAUTHORIZED,
				 "'%s' does not describe that issuer; check github.oidc_issuer",
				 url);
	if (fetch_json(keys_url, &set, err) < 0)
		return -1;
	json_decref(oidc->keys);
	oidc->keys = json_incref(json_at(set, "keys"));
	oidc->fetched_ms = monotonic_ms();
	return 0;
}

static json_t *copy_key(const struct oidc *oidc, const char *id)
{
	const json_t *key;
	size_t i;

	json_array_foreach(oidc->keys, i, key)
		if (streq(json_text_at(key, "kid"), id))
			return json_deep_copy(key);
	return NULL;
}

/* An unknown id may be that of a new key, so it causes the keys to be fetched again. */
static int find_key(struct oidc *oidc, const char *id, json_t **key, struct error *err)
{
	LOCK(&oidc->lock);
	int64_t now = monotonic_ms();
	bool is_fresh = oidc->keys && now - oidc->fetched_ms < KEYS_LIFETIME;

	if (is_fresh && (*key = copy_key(oidc, id)))
		return 0;
	if (oidc->asked_ms && now - oidc->asked_ms < KEYS_REFETCH_PAUSE)
		return error_retry(err, ERR_BUSY, SECOND, "the token's key is not known yet");
	oidc->asked_ms = now;
	if (fetch_keys(oidc, err) < 0)
		return -1;
	if (!(*key = copy_key(oidc, id)))
		return error_set(err, ERR_UNAUTHORIZED, "the token's key is not the issuer's");
	oidc->asked_ms = 0;
	return 0;
}

static BIGNUM *decode_number(const char *text)
{
	auto_buf struct buf bytes = { 0 };

	if (!text || !base64url_decode(&bytes, text))
		return NULL;
	return BN_bin2bn((unsigned char *)bytes.data, (int)bytes.len, NULL);
}

/* NULL unless it is a sound RSA key. */
static EVP_PKEY *import_key(const json_t *jwk)
{
	BIGNUM *n = decode_number(json_text_at(jwk, "n")),
	       *e = decode_number(json_text_at(jwk, "e"));
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	OSSL_PARAM *params = NULL;
	EVP_PKEY *key = NULL;

	if (n && e && context && builder && BN_num_bits(n) >= LEAST_KEY_BITS &&
	    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n) &&
	    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e) &&
	    (params = OSSL_PARAM_BLD_to_param(builder)) && EVP_PKEY_fromdata_init(context) == 1)
		EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params);
	OSSL_PARAM_free(params);
	OSSL_PARAM_BLD_free(builder);
	EVP_PKEY_CTX_free(context);
	BN_free(n);
	BN_free(e);
	return key;
}

static bool is_signed_by(const json_t *jwk, const char *token)
{
	const char *dot = strrchr(token, '.');
	auto_buf struct buf signature = { 0 };
	EVP_MD_CTX *digest = EVP_MD_CTX_new();
	EVP_PKEY *key = import_key(jwk);
	bool valid = key && digest && base64url_decode(&signature, dot + 1) &&
		     EVP_DigestVerifyInit(digest, NULL, EVP_sha256(), NULL, key) == 1 &&
		     EVP_DigestVerify(digest, (unsigned char *)signature.data, signature.len,
				      (const unsigned char *)token, (size_t)(dot - token)) == 1;

	EVP_MD_CTX_free(digest);
	EVP_PKEY_free(key);
	return valid;
}

static bool decode_part(const char *text, json_t **json)
{
	auto_buf struct buf bytes = { 0 };
	struct error ignored;

	return base64url_decode(&bytes, text) && json_parse_request(&bytes, json, &ignored) == 0;
}

static int check_claims(const struct oidc *oidc, const json_t *claims, const char *audience,
			struct error *err)
{
	int64_t now = now_ms();

	if (!streq(json_text_at(claims, "iss"), oidc->issuer))
		return error_set(err, ERR_UNAUTHORIZED,
				 "the token's 'iss' is not '%s'; check github.oidc_issuer",
				 oidc->issuer);
	if (!streq(json_text_at(claims, "aud"), audience))
		return error_set(err, ERR_UNAUTHORIZED, "the token's 'aud' is not '%s'", audience);
	if (json_number_at(claims, "exp") < (now - CLOCK_SKEW) / SECOND)
		return error_set(err, ERR_UNAUTHORIZED, "the token's 'exp' has passed");
	if (json_number_at(claims, "nbf") > (now + CLOCK_SKEW) / SECOND)
		return error_set(err, ERR_UNAUTHORIZED, "the token's 'nbf' has not come");
	return 0;
}

int oidc_verify(struct oidc *oidc, const char *token, const char *audience, json_t **claims,
		struct error *err)
{
	auto_json json_t *header = NULL, *body = NULL, *key = NULL;
	auto_list struct list parts = { 0 };

	if (made_of(token, ALPHANUMERIC "-_."))
		list_split(&parts, token, ".");
	if (parts.len != 3 || !decode_part(parts.items[0], &header) ||
	    !decode_part(parts.items[1], &body) || !streq(json_text_at(header, "alg"), "RS256"))
		return error_set(err, ERR_UNAUTHORIZED, "the token is not a JWT signed with RS256");
	if (check_claims(oidc, body, audience, err) < 0 ||
	    find_key(oidc, json_text_at(header, "kid"), &key, err) < 0)
		return -1;
	if (!is_signed_by(key, token))
		return error_set(err, ERR_UNAUTHORIZED, "the token's signature is wrong");
	*claims = steal(body);
	return 0;
}

void oidc_release(struct oidc *oidc)
{
	free(oidc->issuer);
	json_decref(oidc->keys);
	*oidc = (struct oidc){ 0 };
}
