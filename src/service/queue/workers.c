#include "queue/workers.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "store/nodes.h"

#define IDLE_BEFORE_TRIM 500
#define FIRST_BACKOFF 200
#define LONGEST_BACKOFF MINUTE

/* For errors that are worth a retry, and for the others. See work_is_exhausted(). */
#define MAX_FAILURES 1500
#define MAX_FINAL_FAILURES 10

struct work_kind {
	const char *name;
	work_handler *handler;
	void *context;
	bool essential;
};

/* A write that the store has refused, and that the workers retry before they claim anything. */
struct deferred_write {
	char *subject;      /* whose work to wake, or NULL */
	int64_t generation; /* otherwise, of the lease to give up */
};

struct workers {
	struct db *db;
	struct replica *replica;
	struct work_kind *kinds;
	size_t kind_count;
	pthread_t *threads;
	size_t thread_count;

	pthread_mutex_t lock;
	pthread_cond_t signalled;
	uint64_t signals, signals_at_trim;
	bool stopping;
	struct deferred_write *deferred;
	size_t deferred_count;

	pthread_mutex_t claim_lock;
	char *last_account;
	const char **busy_accounts; /* for each worker that is busy, its work's account */
	size_t busy, account_limit;
};

struct workers *workers_new(struct db *db, struct replica *replica)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));

	workers->db = db;
	workers->replica = replica;
	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->signalled, NULL);
	pthread_mutex_init(&workers->claim_lock, NULL);
	workers->last_account = xstrdup("");
	return workers;
}

void workers_handle(struct workers *workers, const char *kind, work_handler *handler, void *context)
{
	*append(workers->kinds, workers->kind_count) = (struct work_kind){ kind, handler, context };
}

void workers_handle_essential(struct workers *workers, const char *kind, work_handler *handler,
			      void *context)
{
	workers_handle(workers, kind, handler, context);
	workers->kinds[workers->kind_count - 1].essential = true;
}

void workers_signal(struct workers *workers)
{
	LOCK(&workers->lock);

	workers->signals++;
	pthread_cond_signal(&workers->signalled);
}

void workers_signal_all(struct workers *workers)
{
	if (workers->replica)
		replica_tell(workers->replica, NEWS_WORK, "");
	else
		workers_signal(workers);
}

static void defer_write(struct workers *workers, struct deferred_write write)
{
	LOCK(&workers->lock);

	*append(workers->deferred, workers->deferred_count) = write;
}

static bool take_deferred_write(struct workers *workers, struct deferred_write *write)
{
	LOCK(&workers->lock);

	if (!workers->deferred_count)
		return false;
	*write = workers->deferred[--workers->deferred_count];
	return true;
}

static int retry_writes(struct workers *workers, struct error *err)
{
	struct deferred_write write;

	while (take_deferred_write(workers, &write)) {
		if ((write.subject ? work_wake(workers->db, write.subject, err)
				   : node_drop_lease(workers->db, write.generation, err)) < 0) {
			defer_write(workers, write);
			return -1;
		}
		free(write.subject);
	}
	return 0;
}

void workers_wake(struct workers *workers, const char *subject)
{
	struct error err;

	if (work_wake(workers->db, subject, &err) < 0)
		defer_write(workers, (struct deferred_write){ xstrdup(subject) });
	workers_signal_all(workers);
}

/* Reads the number of signals so far. Returns false once the workers are stopping. */
static bool keep_going(struct workers *workers, uint64_t *signals)
{
	LOCK(&workers->lock);

	*signals = workers->signals;
	return !workers->stopping;
}

/*
 * Sleeps until `due`, unless there has been a signal since `signals` was read. After a burst of
 * work, it also returns freed memory to the system, which glibc does only for the top of a heap.
 */
static void sleep_until(struct workers *workers, uint64_t signals, int64_t due)
{
	LOCK(&workers->lock);
	int64_t ms = due - now_ms();
	int64_t longest =
		workers->signals_at_trim == signals ? WORKERS_LONGEST_SLEEP : IDLE_BEFORE_TRIM;

	if (workers->signals != signals || workers->stopping)
		return;
	wait_until(&workers->signalled, &workers->lock, monotonic_ms() + MIN(ms, longest));
	if (ms >= IDLE_BEFORE_TRIM && workers->signals == signals &&
	    workers->signals_at_trim != signals) {
		workers->signals_at_trim = signals;
		malloc_trim(0);
	}
}

/* Up to a quarter is added at random, so that rows that failed together do not return together. */
static int64_t backoff(int64_t failures)
{
	int64_t ms = MIN(FIRST_BACKOFF << MIN(failures, 10), LONGEST_BACKOFF);
	uint16_t random = 0;

	return getrandom(&random, sizeof(random), 0) < 0 ? ms : ms + random % (ms / 4);
}

bool error_means_wait(const struct error *err)
{
	return error_is(err, ERR_GITHUB_RATE_LIMITED) || error_is(err, ERR_STORE_FAILED) ||
	       error_is(err, ERR_LEASE_LOST) || error_is(err, ERR_WORKERS_BUSY);
}

bool work_is_exhausted(const struct work *work, const struct error *err)
{
	return !error_means_wait(err) &&
	       work->failures >= (err->retry_ms ? MAX_FAILURES : MAX_FINAL_FAILURES);
}

/* Counts and logs the failure. Returns how long to wait, or WORK_DONE to give up. */
static int64_t wait_after_failure(struct work *work, bool essential, const struct error *err)
{
	int64_t ms = backoff(work->failures);

	if (!essential && work_is_exhausted(work, err)) {
		log_error(err->message, "code", err->code, work->kind, work->subject, "retry_in",
			  "never");
		return WORK_DONE;
	}
	/* An error that means "not now" may have come from a runner, and then names no delay. */
	if (!error_means_wait(err))
		work->failures++;
	else if (err->retry_ms)
		ms = 0;
	ms = MAX(ms, err->retry_ms);
	log_line(err->retry_ms ? LOG_LEVEL_WARNING : LOG_LEVEL_ERROR, err->message, "code",
		 err->code, work->kind, work->subject, "retry_in", duration_text(ms).text,
		 (char *)0);
	return ms;
}

/* Returns how long to wait before the next step, or WORK_DONE. */
static int64_t call_handler(const struct workers *workers, struct work *work)
{
	int64_t wait_ms = WORK_DONE;
	struct error err;

	for (size_t i = 0; i < workers->kind_count; i++) {
		const struct work_kind *kind = &workers->kinds[i];

		if (!streq(kind->name, work->kind))
			continue;
		if (kind->handler(kind->context, work, &wait_ms, &err) < 0)
			return wait_after_failure(work, kind->essential, &err);
		work->failures = 0;
		return wait_ms;
	}
	error_fill(&err, ERR_NOT_CONFIGURED, HOUR,
		   "this configuration cannot do work of the kind '%s'", work->kind);
	return wait_after_failure(work, false, &err);
}

/* It keeps trying, as on a full disk, since nobody could claim the row until the lease ran out. */
static void end_lease(struct workers *workers, const struct work *work, int64_t wait_ms)
{
	struct db *db = workers->db;
	struct error err;
	uint64_t signals;

	while ((wait_ms == WORK_DONE ? work_finish(db, work, &err)
				     : work_defer(db, work, now_ms() + wait_ms, &err)) < 0 &&
	       keep_going(workers, &signals)) {
		log_error(err.message, work->kind, work->subject);
		sleep_until(workers, signals, now_ms() + SECOND);
	}
}

/*
 * The account, if any, that keeps as many workers busy as one may. The rest are kept for other
 * accounts, which would otherwise wait at each step for one of its calls to GitHub to end.
 */
static const char *account_at_limit(const struct workers *workers)
{
	const char **accounts = workers->busy_accounts;

	for (size_t i = 0; i + workers->account_limit <= workers->busy; i++) {
		size_t count = 0;

		for (size_t j = i; j < workers->busy; j++)
			count += streq(accounts[i], accounts[j]);
		if (count >= workers->account_limit && accounts[i][0])
			return accounts[i];
	}
	return NULL;
}

/* Returns 1 with a leased row, or 0 with the time at which to look again. */
static int claim(struct workers *workers, struct work *work, int64_t *due, struct error *err)
{
	LOCK(&workers->claim_lock);
	const char *at_limit = account_at_limit(workers);
	int claimed;

	if (at_limit && work_next_due_besides(workers->db, at_limit, due, err) < 0)
		return -1;
	if (at_limit && *due > now_ms())
		return 0;
	claimed = (workers->replica ? node_claim : work_claim)(
		workers->db, at_limit ? at_limit : workers->last_account, work, due, err);
	/* PostgreSQL may have given us the lease even though we never got its answer. */
	if (claimed < 0 && workers->replica)
		defer_write(workers, (struct deferred_write){ .generation = work->generation });
	if (claimed > 0) {
		replace_string(&workers->last_account, work->account);
		workers->busy_accounts[workers->busy++] = work->account;
	}
	return claimed;
}

static void mark_idle(struct workers *workers, const struct work *work)
{
	LOCK(&workers->claim_lock);
	size_t i = 0;

	while (workers->busy_accounts[i] != work->account)
		i++;
	workers->busy_accounts[i] = workers->busy_accounts[--workers->busy];
}

static void *run_worker(void *context)
{
	struct workers *workers = context;
	uint64_t signals;

	while (keep_going(workers, &signals)) {
		auto_work struct work work = { 0 };
		struct error err;
		int64_t due;
		int claimed =
			retry_writes(workers, &err) < 0 ? -1 : claim(workers, &work, &due, &err);

		if (claimed < 0) {
			log_error(err.message, "code", err.code);
			due = now_ms() + SECOND;
		}
		if (claimed <= 0) {
			sleep_until(workers, signals, due);
			continue;
		}
		/* This worker is now busy, so another must watch for the next row. */
		workers_signal(workers);
		end_lease(workers, &work, call_handler(workers, &work));
		mark_idle(workers, &work);
	}
	return NULL;
}

int workers_start(struct workers *workers, int64_t threads, struct error *err)
{
	workers->busy_accounts = xcalloc((size_t)threads, sizeof(*workers->busy_accounts));
	workers->account_limit = (size_t)(threads - threads / 4);
	for (int64_t i = 0; i < threads; i++) {
		pthread_t thread;

		if ((errno = pthread_create(&thread, NULL, run_worker, workers)) != 0)
			return error_sys(err, "cannot start a worker");
		*append(workers->threads, workers->thread_count) = thread;
	}
	return 0;
}

void workers_stop(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_cond_broadcast(&workers->signalled);
	pthread_mutex_unlock(&workers->lock);
	while (workers->thread_count)
		pthread_join(workers->threads[--workers->thread_count], NULL);
}

void workers_free(struct workers *workers)
{
	if (!workers)
		return;
	while (workers->deferred_count)
		free(workers->deferred[--workers->deferred_count].subject);
	free(workers->deferred);
	free(workers->last_account);
	free(workers->busy_accounts);
	free(workers->threads);
	free(workers->kinds);
	free(workers);
}
