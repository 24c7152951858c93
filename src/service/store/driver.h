/* What a kind of database gives db.c. The contracts are those in db.h. */
#pragma once

#include <stdatomic.h>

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

	/* How long a call may take in the service, on a thread with no limit of its own; or 0. */
	int64_t background_limit;

	/* Optional. False if this thread has no transaction to wait for. */
	bool (*after_transaction)(struct db *db, db_callback *callback, void *context,
				  const char *text);
};

/* The first member of a driver's own structure. */
struct db {
	const struct driver *driver;
	char *node; /* see db_node() */

	/* See store/time_limits.h. The times are monotonic, and 0 until they are set. */
	bool serving;
	_Atomic int64_t stopping_since, no_waits_until;
};

#define NO_DEADLINE INT64_MAX

/* The time that one call has, for all the locks and replies that it needs. */
struct db_wait {
	struct db *db;
	int64_t began, deadline;
};

/* Every call that could block starts with this, which also enforces db_thread_forbid(). */
struct db_wait db_wait_begin(struct db *db);

/* How many milliseconds to block for before asking again, or 0 if the time is up. */
int db_wait_slice(const struct db_wait *wait);

/* Reports that the time is up. Returns -1. */
int db_wait_fail(struct error *err);

/* For db_thread_has_committed(). */
void db_note_commit(void);
