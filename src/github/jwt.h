/* The App's key, and the short-lived tokens that prove we hold it. */
#pragma once

#include <openssl/types.h>

#include "base/error.h"

/* Reads an RSA key in PEM, PKCS#1 or PKCS#8. Free it with EVP_PKEY_free(). */
int jwt_load_key(const char *path, EVP_PKEY **key, struct error *err);

/* An RS256 token that GitHub accepts at about `now`. The caller frees it. */
int jwt_sign(EVP_PKEY *key, const char *issuer, int64_t now, char **jwt, struct error *err);
