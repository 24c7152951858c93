/* Signed keys, RUN.EXPIRY.SIGNATURE, each of which lets its holder read one run for a time. */
#pragma once

#include "runs/service.h"

/* The run's web page, with a key. The caller frees it. Needs a `public_url`. */
int signed_url_make(const struct service *service, const char *run, char **url, struct error *err);

/* Gives the id of the key's run, which the caller frees. Fails with "unauthorized". */
int signed_url_check(struct db *db, const char *key, char **run, struct error *err);
