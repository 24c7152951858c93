/* What a kind of database gives db.c. The contracts are those in db.h. */
#pragma once

#include "store/db.h"

struct driver {
	int (*script)(struct db *db, const char *sql, struct error *err);
	int (*run)(struct db *db, const char *sql, const struct value *values, struct error *err);

	/* Leaves the cursor before its first row. release() follows, even if this fails. */
	int (*query)(struct rows *rows, const char *sql, const struct value *values,
		     struct error *err);
	int (*next)(struct rows *rows, struct error *err);
	int64_t (*number)(const struct rows *rows, int column);
	const char *(*text)(const struct rows *rows, int column);
	void (*bytes)(const struct rows *rows, int column, struct buf *out);
	void (*release)(struct rows *rows);

	/* begin() sets `outermost`. end() follows, even if it fails, and undoes what is left. */
	int (*begin)(struct transaction *transaction, enum durability durability,
		     struct error *err);
	int (*commit)(struct db *db, struct error *err);
	void (*end)(const struct transaction *transaction);

	void (*destroy)(struct db *db);

	/* Optional. False if this thread has no transaction to wait for. */
	bool (*after_transaction)(struct db *db, db_callback *callback, void *context,
				  const char *text);
};

/* The first member of a driver's own structure. */
struct db {
	const struct driver *driver;
	char *node; /* see db_node() */
};
