/*
 * An identity is one PEM file: a private key, its certificate, and then the certificate of each
 * authority whose word is taken about the other end.
 */
#pragma once

#include <openssl/ssl.h>

#include "base/buf.h"
#include "base/error.h"

enum role {
	ROLE_AUTHORITY,
	ROLE_SERVICE,
	ROLE_RUNNER
};

struct tunnel_identity {
	EVP_PKEY *key;
	X509 *certificate;
	STACK_OF(X509) * authorities;
};

#define auto_identity auto_with(identity_release)

/* Release `identity` in any case. */
int identity_load(const char *path, struct tunnel_identity *identity, struct error *err);

/* Adds the text of a new identity. An authority has no `issuer`, and signs its own. */
int identity_issue(const struct tunnel_identity *issuer, enum role role, const char *name,
		   int64_t lifetime_ms, struct buf *text, struct error *err);

/* Whether a certificate is for that end alone. So no runner can give orders to another. */
bool certificate_has_role(X509 *certificate, enum role role);

/* OpenSSL's reason for this thread's last failure. */
const char *tls_reason(void);

void identity_release(struct tunnel_identity *identity);
