/*
 * An identity is one PEM file: a private key, its certificate, and then the certificate of each
 * authority that is trusted to sign the other end's certificate.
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

/* Release `identity` even if this fails. */
int identity_load(const char *path, struct tunnel_identity *identity, struct error *err);

/* Adds the text of a new identity. An authority has no `issuer`, and signs its own. */
int identity_issue(const struct tunnel_identity *issuer, enum role role, const char *name,
		   int64_t lifetime_ms, struct buf *text, struct error *err);

/* Whether a certificate is for that role only. This keeps a runner from posing as the service. */
bool certificate_has_role(X509 *certificate, enum role role);

/* OpenSSL's reason for this thread's last failure. */
const char *tls_reason(void);

void identity_release(struct tunnel_identity *identity);
