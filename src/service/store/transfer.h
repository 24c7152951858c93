/* Moving a store from SQLite into PostgreSQL. */
#pragma once

#include "store/db.h"

/*
 * Copies every row of the store in `data_dir`, which must have been claimed, into the unused
 * database at `url`. It is one transaction, which commits only if every value reads back the same.
 * The file is then renamed to `retired`, as a service that opened it would repeat its work.
 */
int store_transfer(const char *data_dir, const char *url, const char *retired, int64_t *rows,
		   struct error *err);
