/*
 * The replicas that share a PostgreSQL, and which of them has which work. A row of work names a
 * node while that node has leased it, or for as long as it is pinned there.
 *
 * Heartbeats, removals and claims wait for no transaction, so a busy store makes no replica look
 * dead.
 */
#pragma once

#include "base/clock.h"
#include "store/work.h"

/* A replica that has been silent for so long is taken for dead. */
#define NODE_SILENCE (5 * SECOND)

/* Says that this replica is alive. One that is draining is given only what is pinned to it. */
int node_heartbeat(struct db *db, bool draining, struct error *err);

/* Forgets each replica that has been silent for so long, and adds its name to `ids`. */
int nodes_remove_silent(struct db *db, int64_t silence_ms, struct list *ids, struct error *err);

/* Forgets this one. */
int node_leave(struct db *db, struct error *err);

/* Makes due the work of replicas that have been forgotten. Returns 1 if there was any, else 0. */
int nodes_free_work(struct db *db, struct error *err);

/* How many are alive. */
int nodes_count(struct db *db, int64_t *count, struct error *err);

/* The same for a database that may have no schema yet, and whether the server syncs its disk. */
int nodes_inspect(struct db *db, int64_t *syncs, int64_t *count, struct error *err);

/* work_claim(), among replicas. If it fails, see node_drop_lease(). */
int node_claim(struct db *db, const char *last_account, struct work *work, int64_t *next_due,
	       struct error *err);

/* Gives up any lease with that generation. A claim that seemed to fail may have taken one. */
int node_drop_lease(struct db *db, int64_t generation, struct error *err);

/* Keeps a leased row for this replica until it is done, or the replica is gone; or stops that. */
int node_pin(struct db *db, const struct work *work, bool pinned, struct error *err);

/* A generation that no row has had, even if it was deleted and added again. */
int64_t node_generation(void);
