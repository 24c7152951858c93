#include "tunnel/identity.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/clock.h"
#include "base/io.h"

#define MAX_FILE (256 << 10)
#define SERIAL_BITS 127
#define CLOCK_SKEW HOUR

static void free_bio(BIO **bio)
{
	BIO_free(*bio);
}

const char *tls_reason(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_error());

	ERR_clear_error();
	return reason ? reason : "the connection was closed";
}

int identity_load(const char *path, struct tunnel_identity *identity, struct error *err)
{
	static char no_passphrase[] = "";
	auto_with(buf_wipe) struct buf text = { 0 };
	auto_with(free_bio) BIO *bio = NULL;
	X509 *certificate;

	if (read_file(path, &text, MAX_FILE, err) < 0)
		return -1;
	bio = BIO_new_mem_buf(buf_text(&text), (int)text.len);
	identity->key = PEM_read_bio_PrivateKey(bio, NULL, NULL, no_passphrase);
	(void)BIO_reset(bio);
	identity->certificate = PEM_read_bio_X509(bio, NULL, NULL, no_passphrase);
	identity->authorities = sk_X509_new_null();
	while ((certificate = PEM_read_bio_X509(bio, NULL, NULL, no_passphrase)))
		sk_X509_push(identity->authorities, certificate);
	if (!identity->key || !identity->certificate ||
	    !X509_check_private_key(identity->certificate, identity->key))
		return error_set(
			err, ERR_INVALID_CONFIG,
			"'%s' lacks a private key and its certificate; `ranproof certify` makes such a file",
			path);
	ERR_clear_error();
	return 0;
}

bool certificate_has_role(X509 *certificate, enum role role)
{
	uint32_t uses = X509_get_extended_key_usage(certificate);

	if (role == ROLE_AUTHORITY)
		return X509_check_ca(certificate) == 1;
	return (uses & (XKU_SSL_CLIENT | XKU_SSL_SERVER)) ==
	       (role == ROLE_SERVICE ? XKU_SSL_CLIENT : XKU_SSL_SERVER);
}

static bool add_extension(X509 *certificate, X509 *issuer, int nid, const char *value)
{
	X509_EXTENSION *extension;
	X509V3_CTX context = { 0 };
	bool added;

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	extension = X509V3_EXT_conf_nid(NULL, &context, nid, value);
	added = extension && X509_add_ext(certificate, extension, -1);
	X509_EXTENSION_free(extension);
	return added;
}

static bool add_role_extensions(X509 *certificate, X509 *issuer, enum role role, const char *name)
{
	auto_free char *alternative = xasprintf("DNS:%s", name);

	if (!add_extension(certificate, issuer, NID_subject_key_identifier, "hash"))
		return false;
	if (role == ROLE_AUTHORITY)
		return add_extension(certificate, issuer, NID_basic_constraints,
				     "critical,CA:TRUE,pathlen:0") &&
		       add_extension(certificate, issuer, NID_key_usage, "critical,keyCertSign");
	return add_extension(certificate, issuer, NID_authority_key_identifier, "keyid") &&
	       add_extension(certificate, issuer, NID_key_usage, "critical,digitalSignature") &&
	       add_extension(certificate, issuer, NID_subject_alt_name, alternative) &&
	       add_extension(certificate, issuer, NID_ext_key_usage,
			     role == ROLE_SERVICE ? "clientAuth" : "serverAuth");
}

static bool set_certificate_fields(X509 *certificate, const char *name, int64_t lifetime_ms)
{
	BIGNUM *serial = BN_new();
	bool numbered = serial &&
			BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
			BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));

	BN_free(serial);
	return numbered && X509_set_version(certificate, X509_VERSION_3) &&
	       X509_gmtime_adj(X509_getm_notBefore(certificate), -CLOCK_SKEW / SECOND) &&
	       X509_gmtime_adj(X509_getm_notAfter(certificate), lifetime_ms / SECOND) &&
	       X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
					  (const unsigned char *)name, -1, -1, 0);
}

int identity_issue(const struct tunnel_identity *issuer, enum role role, const char *name,
		   int64_t lifetime_ms, struct buf *text, struct error *err)
{
	auto_identity struct tunnel_identity made = { EVP_EC_gen("P-256"), X509_new() };
	const struct tunnel_identity *signer = issuer ? issuer : &made;
	auto_with(free_bio) BIO *bio = BIO_new(BIO_s_secmem());
	char *data = NULL;
	long len;

	if (!made.key || !made.certificate ||
	    !set_certificate_fields(made.certificate, name, lifetime_ms) ||
	    !X509_set_pubkey(made.certificate, made.key) ||
	    !X509_set_issuer_name(made.certificate, X509_get_subject_name(signer->certificate)) ||
	    !add_role_extensions(made.certificate, signer->certificate, role, name) ||
	    !X509_sign(made.certificate, signer->key, EVP_sha256()) ||
	    !PEM_write_bio_PrivateKey(bio, made.key, NULL, NULL, 0, NULL, NULL) ||
	    !PEM_write_bio_X509(bio, made.certificate) ||
	    (issuer && !PEM_write_bio_X509(bio, issuer->certificate)))
		return error_set(err, ERR_SYSTEM, "cannot make a certificate for '%s': %s", name,
				 tls_reason());
	len = BIO_get_mem_data(bio, &data);
	buf_add(text, data, (size_t)len);
	return 0;
}

void identity_release(struct tunnel_identity *identity)
{
	EVP_PKEY_free(identity->key);
	X509_free(identity->certificate);
	sk_X509_pop_free(identity->authorities, X509_free);
	*identity = (struct tunnel_identity){ 0 };
}
