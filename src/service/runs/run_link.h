/* Signed keys, RUN.EXPIRY.SIGNATURE, each of which lets its holder read one run for a time. */
#pragma once

#include "runs/engine.h"

/* The run's web page, with a key. The caller frees it. Needs a `public_url`. */
int run_link_make(const struct engine *engine, const char *run, char **url, struct error *err);

/* Gives the id of the key's run, which the caller frees. Fails with "unauthorized". */
int run_link_check(struct db *db, const char *key, char **run, struct error *err);
