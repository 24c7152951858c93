#include "github/jwt.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "github/secret_file.h"

#define HEADER "{\"alg\":\"RS256\",\"typ\":\"JWT\"}"

struct app_key {
	struct secret_file file; /* its lock guards these too */
	EVP_PKEY *newest, *accepted;
};

static void hold_key(EVP_PKEY **slot, EVP_PKEY *key)
{
	EVP_PKEY_up_ref(key);
	EVP_PKEY_free(*slot);
	*slot = key;
}

static int parse_key_file(struct app_key *key, struct error *err)
{
	char no_passphrase[] = ""; /* or OpenSSL would ask at the terminal */
	BIO *input = BIO_new_mem_buf(key->file.text.data, (int)key->file.text.len);
	EVP_PKEY *parsed = input ? PEM_read_bio_PrivateKey(input, NULL, NULL, no_passphrase) : NULL;
	bool is_rsa = parsed && EVP_PKEY_is_a(parsed, "RSA");

	if (is_rsa)
		hold_key(&key->newest, parsed);
	EVP_PKEY_free(parsed);
	BIO_free(input);
	if (is_rsa)
		return 0;
	return error_set(
		err, ERR_INVALID_CONFIG,
		"github.private_key_file ('%s') is not an unencrypted RSA key in PEM; use the .pem file from the App's settings page",
		key->file.path);
}

int jwt_load_key(const char *path, struct app_key **key, struct error *err)
{
	*key = xcalloc(1, sizeof(**key));
	if (secret_file_open(&(*key)->file, "github.private_key_file", path, err) < 0 ||
	    parse_key_file(*key, err) < 0) {
		jwt_free_key(steal(*key));
		return -1;
	}
	hold_key(&(*key)->accepted, (*key)->newest);
	return 0;
}

static int sign(const char *issuer, struct jwt *jwt, struct error *err)
{
	EVP_PKEY *key = jwt->signer;
	int64_t now = now_ms();
	/* GitHub allows ten minutes by its own clock, which may be a minute from ours. */
	auto_free char *claims =
		xasprintf("{\"iat\":%" PRId64 ",\"exp\":%" PRId64 ",\"iss\":\"%s\"}",
			  now / SECOND - 60, now / SECOND + 540, issuer);
	size_t len = (size_t)EVP_PKEY_get_size(key);
	auto_free unsigned char *signature = xcalloc(len, 1);
	auto_buf struct buf token = { 0 };
	EVP_MD_CTX *digest = EVP_MD_CTX_new();
	bool is_signed;

	base64url_encode(&token, HEADER, strlen(HEADER));
	buf_putc(&token, '.');
	base64url_encode(&token, claims, strlen(claims));
	is_signed = digest && EVP_DigestSignInit(digest, NULL, EVP_sha256(), NULL, key) == 1 &&
		    EVP_DigestSign(digest, signature, &len, (unsigned char *)token.data,
				   token.len) == 1;
	EVP_MD_CTX_free(digest);
	if (!is_signed)
		return error_set(err, ERR_SYSTEM, "cannot sign with the App's key");
	buf_putc(&token, '.');
	base64url_encode(&token, signature, len);
	free(jwt->text);
	jwt->text = buf_steal(&token);
	return 0;
}

static void choose_newest(struct app_key *key, struct jwt *jwt)
{
	LOCK(&key->file.lock);
	struct error err;

	if (secret_file_refresh(&key->file) && parse_key_file(key, &err) < 0)
		log_warning(err.message, "using", "what it held before");
	hold_key(&jwt->signer, key->newest);
}

int jwt_sign(struct app_key *key, const char *issuer, struct jwt *jwt, struct error *err)
{
	choose_newest(key, jwt);
	return sign(issuer, jwt, err);
}

int jwt_fall_back(struct app_key *key, const char *issuer, struct jwt *jwt, struct error *err)
{
	LOCK(&key->file.lock);

	if (jwt->signer == key->accepted)
		return 0;
	if (jwt->signer == key->newest)
		log_warning("GitHub refuses the new key in github.private_key_file", "using",
			    "what it held before");
	hold_key(&jwt->signer, key->accepted);
	return sign(issuer, jwt, err) < 0 ? -1 : 1;
}

void jwt_accepted(struct app_key *key, const struct jwt *jwt)
{
	LOCK(&key->file.lock);

	if (jwt->signer != key->newest || key->accepted == key->newest)
		return;
	hold_key(&key->accepted, key->newest);
	log_info("GitHub accepts the new key");
}

void jwt_release(struct jwt *jwt)
{
	free(jwt->text);
	EVP_PKEY_free(jwt->signer);
	*jwt = (struct jwt){ 0 };
}

void jwt_free_key(struct app_key *key)
{
	if (!key)
		return;
	secret_file_release(&key->file);
	EVP_PKEY_free(key->newest);
	EVP_PKEY_free(key->accepted);
	free(key);
}
