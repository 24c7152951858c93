/*
 * How long a thread waits for the store. A call that runs out of time fails with "store_failed",
 * like any other. Without these functions a call waits as long as it takes, as a migration must.
 */
#pragma once

#include "store/db.h"

/* The limit for a thread that a client is waiting for. GitHub gives a webhook twice as long. */
#define DB_REQUEST_LIMIT ((int64_t)5000)

/* Call once the store is migrated, before threads share it. See db_thread_forbid() too. */
void db_start_serving(struct db *db);

/* Cuts every wait for the database to a few seconds, even one that has begun. From any thread. */
void db_start_stopping(struct db *db);

/* From now on, the process aborts if this thread calls a store that is serving. */
void db_thread_forbid(void);

/* Gives each of this thread's calls `ms` to finish in, and clears the two records below. */
void db_thread_limit(int64_t ms);

/* Whether this thread has tried to commit a change. Even a commit that failed may have held. */
bool db_thread_has_committed(void);

bool db_thread_has_timed_out(void);
