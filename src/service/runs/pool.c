#include "runs/pool.h"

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

struct pool {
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
	struct work *owed; /* see pool_wake(); one with a kind is a lease to give back */
	size_t owed_count;

	pthread_mutex_t claim_lock;
	char *last_account;
	const char **serving; /* for each worker that is busy, its work's account */
	size_t busy, most_for_one;
};

struct pool *pool_new(struct db *db, struct replica *replica)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	pool->db = db;
	pool->replica = replica;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->kicked, NULL);
	pthread_mutex_init(&pool->claim_lock, NULL);
	pool->last_account = xstrdup("");
	return pool;
}

void pool_handle(struct pool *pool, const char *kind, work_handler *handler, void *context)
{
	*append(pool->handlers, pool->handler_count) = (struct work_kind){ kind, handler, context };
}

void pool_kick(struct pool *pool)
{
	LOCK(&pool->lock);

	pool->kicks++;
	pthread_cond_signal(&pool->kicked);
}

static int pay(struct db *db, const struct work *debt, struct error *err)
{
	if (debt->kind)
		return work_defer(db, debt, now_ms(), err);
	return debt->generation ? node_drop_lease(db, debt->generation, err)
				: work_wake(db, debt->subject, err);
}

static void owe(struct pool *pool, struct work *debt)
{
	LOCK(&pool->lock);

	*append(pool->owed, pool->owed_count) = *debt;
	*debt = (struct work){ 0 };
}

static bool take_debt(struct pool *pool, struct work *debt)
{
	LOCK(&pool->lock);

	if (pool->owed_count)
		*debt = pool->owed[--pool->owed_count];
	return debt->subject != NULL;
}

static int pay_debts(struct pool *pool, struct error *err)
{
	struct work debt = { 0 };

	for (; take_debt(pool, &debt); work_release(&debt)) {
		if (pay(pool->db, &debt, err) < 0) {
			owe(pool, &debt);
			return -1;
		}
	}
	return 0;
}

void pool_kick_all(struct pool *pool)
{
	if (pool->replica)
		replica_tell(pool->replica, NEWS_WORK, "");
	else
		pool_kick(pool);
}

void pool_disown(struct pool *pool, int64_t generation)
{
	owe(pool, &(struct work){ .subject = xstrdup(""), .generation = generation });
}

void pool_wake(struct pool *pool, const char *subject)
{
	struct error err;

	if (work_wake(pool->db, subject, &err) < 0)
		owe(pool, &(struct work){ .subject = xstrdup(subject) });
	pool_kick_all(pool);
}

void pool_defer(struct pool *pool, struct work *work, int64_t due)
{
	struct error err;

	if (work_defer(pool->db, work, due, &err) < 0)
		owe(pool, work);
	pool_kick_all(pool);
}

/* Reads the count of kicks so far. False once the pool is stopping. */
static bool keep_going(struct pool *pool, uint64_t *kicks)
{
	LOCK(&pool->lock);

	*kicks = pool->kicks;
	return !pool->stopping;
}

/*
 * Sleeps until `due`, unless there has been a kick since `kicks` was read. Once the work has died
 * down, the memory that it freed is given back, which glibc does only for the top of a heap.
 */
static void rest(struct pool *pool, uint64_t kicks, int64_t due)
{
	LOCK(&pool->lock);
	int64_t ms = due - now_ms();
	int64_t longest = pool->kicks_at_trim == kicks ? POOL_LONGEST_REST : LULL;

	if (pool->kicks != kicks || pool->stopping)
		return;
	wait_until(&pool->kicked, &pool->lock, monotonic_ms() + (ms < longest ? ms : longest));
	if (ms >= LULL && pool->kicks == kicks && pool->kicks_at_trim != kicks) {
		pool->kicks_at_trim = kicks;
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

static int handle(struct pool *pool, const struct work *work, int64_t *wait_ms, struct error *err)
{
	for (size_t i = 0; i < pool->handler_count; i++)
		if (streq(pool->handlers[i].kind, work->kind))
			return pool->handlers[i].function(pool->handlers[i].context, work, wait_ms,
							  err);
	return error_retry(err, ERR_NOT_CONFIGURED, HOUR,
			   "this configuration cannot do work of the kind '%s'", work->kind);
}

static void advance(struct pool *pool, struct work *work)
{
	int64_t wait_ms = WORK_DONE;
	struct error err;
	uint64_t kicks;

	if (handle(pool, work, &wait_ms, &err) < 0)
		wait_ms = wait_after_failure(work, &err);
	else
		work->failures = 0;
	/* If the disk is full, the row would otherwise sit out its whole lease. */
	while ((wait_ms == WORK_DONE ? work_finish(pool->db, work, &err)
				     : work_defer(pool->db, work, now_ms() + wait_ms, &err)) < 0 &&
	       keep_going(pool, &kicks)) {
		log_error(err.message, work->kind, work->subject);
		rest(pool, kicks, now_ms() + SECOND);
	}
}

/*
 * The account, if any, that has all the workers that one may have. The rest are kept for others,
 * who would otherwise wait at each step for one of its calls to GitHub to end.
 */
static const char *sated_account(const struct pool *pool)
{
	for (size_t i = 0; i + pool->most_for_one <= pool->busy; i++) {
		size_t count = 0;

		for (size_t j = i; j < pool->busy; j++)
			count += streq(pool->serving[i], pool->serving[j]);
		if (count >= pool->most_for_one && pool->serving[i][0])
			return pool->serving[i];
	}
	return NULL;
}

static int claim(struct pool *pool, struct work *work, int64_t *due, struct error *err)
{
	LOCK(&pool->claim_lock);
	const char *sated = sated_account(pool);
	int claimed;

	if (sated && work_next_due_besides(pool->db, sated, due, err) < 0)
		return -1;
	if (sated && *due > now_ms())
		return 0;
	claimed = (pool->replica ? node_claim : work_claim)(
		pool->db, sated ? sated : pool->last_account, work, due, err);
	if (claimed < 0 && pool->replica)
		pool_disown(pool, work->generation);
	if (claimed > 0) {
		replace_string(&pool->last_account, work->account);
		pool->serving[pool->busy++] = work->account;
	}
	return claimed;
}

static void stop_serving(struct pool *pool, const struct work *work)
{
	LOCK(&pool->claim_lock);
	size_t i = 0;

	while (pool->serving[i] != work->account)
		i++;
	pool->serving[i] = pool->serving[--pool->busy];
}

static void *run_worker(void *context)
{
	struct pool *pool = context;
	uint64_t kicks;

	while (keep_going(pool, &kicks)) {
		auto_work struct work work = { 0 };
		struct error err;
		int64_t due;
		int claimed = pay_debts(pool, &err) < 0 ? -1 : claim(pool, &work, &due, &err);

		if (claimed < 0) {
			log_error(err.message, "code", err.code);
			due = now_ms() + SECOND;
		}
		if (claimed <= 0) {
			rest(pool, kicks, due);
			continue;
		}
		/* Someone else must now watch for the next row. */
		pool_kick(pool);
		advance(pool, &work);
		stop_serving(pool, &work);
	}
	return NULL;
}

int pool_start(struct pool *pool, int64_t threads, struct error *err)
{
	pool->serving = xcalloc((size_t)threads, sizeof(*pool->serving));
	pool->most_for_one = (size_t)(threads - threads / 4);
	for (int64_t i = 0; i < threads; i++) {
		pthread_t thread;

		if ((errno = pthread_create(&thread, NULL, run_worker, pool)) != 0)
			return error_sys(err, "cannot start a worker");
		*append(pool->threads, pool->thread_count) = thread;
	}
	return 0;
}

void pool_stop(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->kicked);
	pthread_mutex_unlock(&pool->lock);
	while (pool->thread_count)
		pthread_join(pool->threads[--pool->thread_count], NULL);
}

void pool_free(struct pool *pool)
{
	while (pool->owed_count)
		work_release(&pool->owed[--pool->owed_count]);
	free(pool->owed);
	free(pool->last_account);
	free(pool->serving);
	free(pool->threads);
	free(pool->handlers);
	free(pool);
}
