/* A fixed number of threads that claim due rows of the work table and advance each by one step. */
#pragma once

#include "base/clock.h"
#include "queue/replica.h"
#include "store/work.h"

/*
 * Does one step of the work. *wait_ms starts as WORK_DONE; set it to be called again after that
 * long. After an error, the handler is called again with a delay that grows up to a minute.
 */
typedef int work_handler(void *context, const struct work *work, int64_t *wait_ms,
			 struct error *err);

/* Whether an error only means "not now". Such an error is never counted as a failure. */
bool error_means_wait(const struct error *err);

/*
 * Whether work that has just failed with `err` has been tried often enough. That takes about a day
 * if the error is worth a retry. Any other is tried for a few minutes too, because GitHub is known
 * to give a stray 401, 403 or 404.
 */
bool work_is_exhausted(const struct work *work, const struct error *err);

struct workers;

/* `replica` is NULL unless the store is shared. */
struct workers *workers_new(struct db *db, struct replica *replica);

/*
 * Call one of these for each kind of work, before workers_start(). The first is for work whose row
 * is deleted once it is exhausted. The second is for work that nothing would add again, and without
 * which something would stay unfinished: it is retried until its handler says that it is done.
 */
void workers_handle(struct workers *workers, const char *kind, work_handler *handler,
		    void *context);
void workers_handle_essential(struct workers *workers, const char *kind, work_handler *handler,
			      void *context);

int workers_start(struct workers *workers, int64_t threads, struct error *err);

/* An idle worker looks for due rows at least this often, even if it is never signalled. */
#define WORKERS_LONGEST_SLEEP MINUTE

/* Tells this process's workers that a row may have become due. */
void workers_signal(struct workers *workers);

/* Tells the workers of every replica, once any transaction of this thread's is over. */
void workers_signal_all(struct workers *workers);

/*
 * work_wake() for a caller that cannot try again and is outside any transaction. If the store
 * refuses the write, as on a full disk, the workers retry it until it succeeds.
 */
void workers_wake(struct workers *workers, const char *subject);

/* Waits for the steps under way, and starts no more. It may be called twice. */
void workers_stop(struct workers *workers);

void workers_free(struct workers *workers);
