/* Signed keys, RUN.EXPIRY.SIGNATURE, each of which lets its holder read one run for a time. */
#pragma once

#include "store/db.h"

/* The run's web page, with a key. The caller frees it. */
int signed_url_make(struct db *db, const char *public_url, const char *run, char **url,
		    struct error *err);

/* Gives the id of the key's run, which the caller frees. Fails with "unauthorized". */
int signed_url_check(struct db *db, const char *key, char **run, struct error *err);

/* Makes every key that has been signed so far invalid. */
int signed_url_revoke_all(struct db *db, struct error *err);
