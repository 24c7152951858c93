#include "queue/workers.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "store/nodes.h"

#define LULL 500
#define FIRST_BACKOFF 200
#define LONGEST_BACKOFF MINUTE
#define MAX_FAILURES 1500
#define MAX_FINAL_FAILURES 10

struct work_kind {
	const char *kind;
	work_handler *function;
	void *context;
};

struct workers {
	struct db *db;
	struct replica *replica;
	struct work_kind *handlers;
	size_t handler_count;
	pthread_t *threads;
	size_t thread_count;

	pthread_mutex_t lock;
	pthread_cond_t kicked;
	uint64_t kicks, kicks_at_trim;
	bool stopping;
	struct work *owed; /* see workers_wake(); one with a kind is a lease to give back */
	size_t owed_count;

	pthread_mutex_t claim_lock;
	char *last_account;
	const char **serving; /* for each worker that is busy, its work's account */
	size_t busy, most_for_one;
};

struct workers *workers_new(struct db *db, struct replica *replica)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));

	workers->db = db;
	workers->replica = replica;
	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->kicked, NULL);
	pthread_mutex_init(&workers->claim_lock, NULL);
	workers->last_account = xstrdup("");
	return workers;
}

void workers_handle(struct workers *workers, const char *kind, work_handler *handler, void *context)
{
	*append(workers->handlers, workers->handler_count) =
		(struct work_kind){ kind, handler, context };
}

void workers_kick(struct workers *workers)
{
	LOCK(&workers->lock);

	workers->kicks++;
	pthread_cond_signal(&workers->kicked);
}

static int pay(struct db *db, const struct work *debt, struct error *err)
{
	if (debt->kind)
		return work_defer(db, debt, now_ms(), err);
	return debt->generation ? node_drop_lease(db, debt->generation, err)
				: work_wake(db, debt->subject, err);
}

static void owe(struct workers *workers, struct work *debt)
{
	LOCK(&workers->lock);

	*append(workers->owed, workers->owed_count) = *debt;
	*debt = (struct work){ 0 };
}

static bool take_debt(struct workers *workers, struct work *debt)
{
	LOCK(&workers->lock);

	if (workers->owed_count)
		*debt = workers->owed[--workers->owed_count];
	return debt->subject != NULL;
}

static int pay_debts(struct workers *workers, struct error *err)
{
	struct work debt = { 0 };

	for (; take_debt(workers, &debt); work_release(&debt)) {
		if (pay(workers->db, &debt, err) < 0) {
			owe(workers, &debt);
			return -1;
		}
	}
	return 0;
}

void workers_kick_all(struct workers *workers)
{
	if (workers->replica)
		replica_tell(workers->replica, NEWS_WORK, "");
	else
		workers_kick(workers);
}

void workers_disown(struct workers *workers, int64_t generation)
{
	owe(workers, &(struct work){ .subject = xstrdup(""), .generation = generation });
}

void workers_wake(struct workers *workers, const char *subject)
{
	struct error err;

	if (work_wake(workers->db, subject, &err) < 0)
		owe(workers, &(struct work){ .subject = xstrdup(subject) });
	workers_kick_all(workers);
}

void workers_defer(struct workers *workers, struct work *work, int64_t due)
{
	struct error err;

	if (work_defer(workers->db, work, due, &err) < 0)
		owe(workers, work);
	workers_kick_all(workers);
}

/* Reads the count of kicks so far. False once the pool is stopping. */
static bool keep_going(struct workers *workers, uint64_t *kicks)
{
	LOCK(&workers->lock);

	*kicks = workers->kicks;
	return !workers->stopping;
}

/*
 * Sleeps until `due`, unless there has been a kick since `kicks` was read. Once the work has died
 * down, the memory that it freed is given back, which glibc does only for the top of a heap.
 */
static void rest(struct workers *workers, uint64_t kicks, int64_t due)
{
	LOCK(&workers->lock);
	int64_t ms = due - now_ms();
	int64_t longest = workers->kicks_at_trim == kicks ? WORKERS_LONGEST_SLEEP : LULL;

	if (workers->kicks != kicks || workers->stopping)
		return;
	wait_until(&workers->kicked, &workers->lock,
		   monotonic_ms() + (ms < longest ? ms : longest));
	if (ms >= LULL && workers->kicks == kicks && workers->kicks_at_trim != kicks) {
		workers->kicks_at_trim = kicks;
		malloc_trim(0);
	}
}

/* Up to a quarter is added at random, so that rows that failed together do not return together. */
static int64_t backoff(int64_t failures)
{
	int64_t ms = failures < 10 ? FIRST_BACKOFF << failures : LONGEST_BACKOFF;
	uint16_t random = 0;

	ms = ms < LONGEST_BACKOFF ? ms : LONGEST_BACKOFF;
	return getrandom(&random, sizeof(random), 0) < 0 ? ms : ms + random % (ms / 4);
}

bool error_means_wait(const struct error *err)
{
	return error_is(err, ERR_GITHUB_RATE_LIMITED) || error_is(err, ERR_STORE_FAILED) ||
	       error_is(err, ERR_LEASE_LOST) || error_is(err, ERR_WORKERS_BUSY);
}

static int64_t wait_after_failure(struct work *work, const struct error *err)
{
	int64_t ms = backoff(work->failures);

	if (work->failures >= (err->retry_ms ? MAX_FAILURES : MAX_FINAL_FAILURES)) {
		log_error(err->message, "code", err->code, work->kind, work->subject, "retry_in",
			  "never");
		return WORK_DONE;
	}
	/* A code can come from a runner, with no time to wait. */
	if (!error_means_wait(err))
		work->failures++;
	else if (err->retry_ms)
		ms = 0;
	ms = ms > err->retry_ms ? ms : err->retry_ms;
	log_line(err->retry_ms ? LOG_LEVEL_WARNING : LOG_LEVEL_ERROR, err->message, "code",
		 err->code, work->kind, work->subject, "retry_in", duration_text(ms).text,
		 (char *)0);
	return ms;
}

static int handle(struct workers *workers, const struct work *work, int64_t *wait_ms,
		  struct error *err)
{
	for (size_t i = 0; i < workers->handler_count; i++)
		if (streq(workers->handlers[i].kind, work->kind))
			return workers->handlers[i].function(workers->handlers[i].context, work,
							     wait_ms, err);
	return error_retry(err, ERR_NOT_CONFIGURED, HOUR,
			   "this configuration cannot do work of the kind '%s'", work->kind);
}

static void advance(struct workers *workers, struct work *work)
{
	int64_t wait_ms = WORK_DONE;
	struct error err;
	uint64_t kicks;

	if (handle(workers, work, &wait_ms, &err) < 0)
		wait_ms = wait_after_failure(work, &err);
	else
		work->failures = 0;
	/* If the disk is full, the row would otherwise sit out its whole lease. */
	while ((wait_ms == WORK_DONE
			? work_finish(workers->db, work, &err)
			: work_defer(workers->db, work, now_ms() + wait_ms, &err)) < 0 &&
	       keep_going(workers, &kicks)) {
		log_error(err.message, work->kind, work->subject);
		rest(workers, kicks, now_ms() + SECOND);
	}
}

/*
 * The account, if any, that has all the workers that one may have. The rest are kept for others,
 * who would otherwise wait at each step for one of its calls to GitHub to end.
 */
static const char *sated_account(const struct workers *workers)
{
	for (size_t i = 0; i + workers->most_for_one <= workers->busy; i++) {
		size_t count = 0;

		for (size_t j = i; j < workers->busy; j++)
			count += streq(workers->serving[i], workers->serving[j]);
		if (count >= workers->most_for_one && workers->serving[i][0])
			return workers->serving[i];
	}
	return NULL;
}

static int claim(struct workers *workers, struct work *work, int64_t *due, struct error *err)
{
	LOCK(&workers->claim_lock);
	const char *sated = sated_account(workers);
	int claimed;

	if (sated && work_next_due_besides(workers->db, sated, due, err) < 0)
		return -1;
	if (sated && *due > now_ms())
		return 0;
	claimed = (workers->replica ? node_claim : work_claim)(
		workers->db, sated ? sated : workers->last_account, work, due, err);
	if (claimed < 0 && workers->replica)
		workers_disown(workers, work->generation);
	if (claimed > 0) {
		replace_string(&workers->last_account, work->account);
		workers->serving[workers->busy++] = work->account;
	}
	return claimed;
}

static void stop_serving(struct workers *workers, const struct work *work)
{
	LOCK(&workers->claim_lock);
	size_t i = 0;

	while (workers->serving[i] != work->account)
		i++;
	workers->serving[i] = workers->serving[--workers->busy];
}

static void *run_worker(void *context)
{
	struct workers *workers = context;
	uint64_t kicks;

	while (keep_going(workers, &kicks)) {
		auto_work struct work work = { 0 };
		struct error err;
		int64_t due;
		int claimed = pay_debts(workers, &err) < 0 ? -1 : claim(workers, &work, &due, &err);

		if (claimed < 0) {
			log_error(err.message, "code", err.code);
			due = now_ms() + SECOND;
		}
		if (claimed <= 0) {
			rest(workers, kicks, due);
			continue;
		}
		/* Someone else must now watch for the next row. */
		workers_kick(workers);
		advance(workers, &work);
		stop_serving(workers, &work);
	}
	return NULL;
}

int workers_start(struct workers *workers, int64_t threads, struct error *err)
{
	workers->serving = xcalloc((size_t)threads, sizeof(*workers->serving));
	workers->most_for_one = (size_t)(threads - threads / 4);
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
	pthread_cond_broadcast(&workers->kicked);
	pthread_mutex_unlock(&workers->lock);
	while (workers->thread_count)
		pthread_join(workers->threads[--workers->thread_count], NULL);
}

void workers_free(struct workers *workers)
{
	while (workers->owed_count)
		work_release(&workers->owed[--workers->owed_count]);
	free(workers->owed);
	free(workers->last_account);
	free(workers->serving);
	free(workers->threads);
	free(workers->handlers);
	free(workers);
}
