/* The store as a whole: its file and its schema. */
#pragma once

#include "store/db.h"

#define STORE_LOCK "engine.lock"

/* The caller frees it. */
char *store_path(const char *data_dir);

/*
 * Under root, becomes for good the owner of the store, or of `data_dir` if it has none. That user
 * could have left links there to any file, and must be able to use what we make.
 */
int store_become_owner(const char *data_dir, struct error *err);

/* Opens the store in `data_dir`, or a new one in memory if that is NULL, and migrates it. */
int store_open(const char *data_dir, struct db **db, struct error *err);

/* The same for the store in the PostgreSQL database at `url`. */
int store_connect(const char *url, struct db **db, struct error *err);

/* Makes this the only service on `data_dir`, for as long as *fd stays open. */
int store_claim(const char *data_dir, int *fd, struct error *err);
