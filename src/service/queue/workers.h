/* A fixed number of threads that claim due rows of the work table and advance each by one step. */
#pragma once

#include "base/clock.h"
#include "queue/replica.h"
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

struct workers;

/* `replica` is NULL unless the store is shared. */
struct workers *workers_new(struct db *db, struct replica *replica);

/* Call for each kind of work before workers_start(). */
void workers_handle(struct workers *workers, const char *kind, work_handler *handler,
		    void *context);

int workers_start(struct workers *workers, int64_t threads, struct error *err);

/* With no kick at all, a free worker still looks for rows this often. */
#define WORKERS_LONGEST_SLEEP MINUTE

/* Tells the pool that a row may have become due. */
void workers_kick(struct workers *workers);

/* The same for every replica's pool, once any transaction of this thread's is over. */
void workers_kick_all(struct workers *workers);

/* Has the workers call node_drop_lease() as soon as the store can be reached. */
void workers_disown(struct workers *workers, int64_t generation);

/*
 * work_wake() and work_defer() for a caller that cannot try again, outside any transaction. If the
 * store refuses, as on a full disk, the workers keep trying. workers_defer() may leave `work`
 * empty.
 */
void workers_wake(struct workers *workers, const char *subject);
void workers_defer(struct workers *workers, struct work *work, int64_t due);

/* Waits for the steps under way, and starts no more. */
void workers_stop(struct workers *workers);

void workers_free(struct workers *workers);
