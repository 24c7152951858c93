/* The service's store, for a command that works on it directly. */
#pragma once

#include "store/db.h"

void close_store(struct db **db);

#define auto_store auto_with(close_store)

/*
 * Loads the configuration from `file`, which may be NULL, and opens its store as the store's owner.
 */
int open_store(const char *file, struct db **db, struct error *err);
