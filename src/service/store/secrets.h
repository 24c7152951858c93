/* Random keys that must outlive a process, and be the same in every replica. */
#pragma once

#include "store/db.h"

/* Makes the key if it is the first to ask. The caller frees it. */
int secret_get(struct db *db, const char *name, char **secret, struct error *err);

/* The next secret_get() makes a new one. */
int secret_delete(struct db *db, const char *name, struct error *err);
