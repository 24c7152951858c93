#include "github/jwt.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "config/config.h"

#define HEADER "{\"alg\":\"RS256\",\"typ\":\"JWT\"}"

int jwt_load_key(const char *path, EVP_PKEY **key, struct error *err)
{
	auto_with(buf_wipe) struct buf pem = { 0 };
	char no_passphrase[] = ""; /* or OpenSSL would ask at the terminal */
	BIO *input;

	if (config_read_secret("github.private_key_file", path, &pem, err) < 0)
		return -1;
	input = BIO_new_mem_buf(pem.data, (int)pem.len);
	*key = input ? PEM_read_bio_PrivateKey(input, NULL, NULL, no_passphrase) : NULL;
	BIO_free(input);
	if (*key && EVP_PKEY_is_a(*key, "RSA"))
		return 0;
	EVP_PKEY_free(steal(*key));
	return error_set(
		err, "invalid_config",
		"github.private_key_file ('%s') is not an unencrypted RSA key in PEM; use the .pem file from the App's settings page",
		path);
}

int jwt_sign(EVP_PKEY *key, const char *issuer, int64_t now, char **jwt, struct error *err)
{
	/* GitHub allows ten minutes by its own clock. A minute at each end absorbs the difference.
	 */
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
		return error_set(err, "system", "cannot sign with the App's key");
	buf_putc(&token, '.');
	base64url_encode(&token, signature, len);
	*jwt = buf_steal(&token);
	return 0;
}
