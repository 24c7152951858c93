/* The App's key, and the short-lived tokens that prove we hold it. Safe from any thread. */
#pragma once

#include "base/error.h"

/* Is read again when its file changes, and remembers the last key that GitHub accepted. */
struct app_key;

/* Reads an RSA key in PEM, PKCS#1 or PKCS#8. Borrows `path`. */
int jwt_load_key(const char *path, struct app_key **key, struct error *err);

/* One key's signature. */
struct jwt {
	char *text;
	struct evp_pkey_st *signer;
};

#define auto_jwt auto_with(jwt_release)

/* An RS256 token that GitHub accepts now, signed with the newest key that the file has held. */
int jwt_sign(struct app_key *key, const char *issuer, struct jwt *jwt, struct error *err);

/*
 * Signs a refused token again with the last key that was accepted, and returns 1; or returns 0 if
 * that is the key that signed it.
 */
int jwt_fall_back(struct app_key *key, const char *issuer, struct jwt *jwt, struct error *err);

/* Reports that GitHub took the token. */
void jwt_accepted(struct app_key *key, const struct jwt *jwt);

void jwt_release(struct jwt *jwt);
void jwt_free_key(struct app_key *key);
