/* Retention. docs/guides/operations.md says how long each kind of row is kept. */
#pragma once

#include "store/db.h"

/* Deletes a batch of what is too old, holding the store briefly. Returns 1 if there may be more. */
int store_expire(struct db *db, int64_t now, int64_t retention, struct error *err);
