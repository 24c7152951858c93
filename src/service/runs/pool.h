/* A fixed number of threads that claim due rows of the work table and advance each by one step. */
#pragma once

#include "base/clock.h"
#include "runs/replica.h"
#include "store/work.h"

/*
 * Sets *wait_ms to be called again; it starts as WORK_DONE. An error that is worth a retry is
 * retried with backoff, for about a day. Any other is too, for a few minutes: GitHub is known to
 * give a stray 401, 403 or 404.
 */
typedef int work_handler(void *context, const struct work *work, int64_t *wait_ms,
			 struct error *err);

/* Whether an error only means "not now", and so never counts towards giving up. */
bool error_means_wait(const struct error *err);

struct pool;

/* `replica` is NULL unless the store is shared. */
struct pool *pool_new(struct db *db, struct replica *replica);

/* Call for each kind of work before pool_start(). */
void pool_handle(struct pool *pool, const char *kind, work_handler *handler, void *context);

int pool_start(struct pool *pool, int64_t threads, struct error *err);

/* With no kick at all, a free worker still looks for rows this often. */
#define POOL_LONGEST_REST MINUTE

/* Tells the pool that a row may have become due. */
void pool_kick(struct pool *pool);

/* The same for every replica's pool, once any transaction of this thread's is over. */
void pool_kick_all(struct pool *pool);

/* Has the workers call node_drop_lease() as soon as the store can be reached. */
void pool_disown(struct pool *pool, int64_t generation);

/*
 * work_wake() and work_defer() for a caller that cannot try again, outside any transaction. If the
 * store refuses, as on a full disk, the workers keep trying. pool_defer() may leave `work` empty.
 */
void pool_wake(struct pool *pool, const char *subject);
void pool_defer(struct pool *pool, struct work *work, int64_t due);

/* Waits for the steps under way, and starts no more. */
void pool_stop(struct pool *pool);

void pool_free(struct pool *pool);
