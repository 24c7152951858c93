#include "store/time_limits.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "store/driver.h"

#define STOPPING_LIMIT (3 * SECOND)

/* A thread that is blocked looks this often at whether the service has begun to stop. */
#define SLICE 100

static _Thread_local struct {
	int64_t limit; /* 0 for none */
	bool forbidden, committed, timed_out;
} this_thread;

void db_start_serving(struct db *db)
{
	db->serving = true;
}

void db_start_stopping(struct db *db)
{
	db->stopping_since = monotonic_ms();
}

void db_thread_forbid(void)
{
	this_thread.forbidden = true;
}

void db_thread_limit(int64_t ms)
{
	this_thread.limit = ms;
	this_thread.committed = this_thread.timed_out = false;
}

bool db_thread_has_committed(void)
{
	return this_thread.committed;
}

bool db_thread_has_timed_out(void)
{
	return this_thread.timed_out;
}

void db_note_commit(void)
{
	this_thread.committed = true;
}

struct db_wait db_wait_begin(struct db *db)
{
	int64_t now = monotonic_ms();
	int64_t limit = this_thread.limit ? this_thread.limit
			: db->serving     ? db->driver->background_limit
					  : 0;

	if (this_thread.forbidden && db->serving) {
		log_error("a bug: the store was called on the HTTP event loop");
		abort();
	}
	return (struct db_wait){ db, now, limit ? now + limit : NO_DEADLINE };
}

/*
 * Stopping takes many calls, one after another. So when one of them has run out of time, those that
 * follow do not wait at all. That lasts only a while, since jobs that are being given time to
 * finish should still be stored if the database comes back.
 */
static bool is_out_of_time_to_stop(const struct db_wait *wait, int64_t now)
{
	struct db *db = wait->db;
	int64_t since = db->stopping_since;

	if (!since)
		return false;
	if (now < db->no_waits_until)
		return true;
	if (now < MAX(since, wait->began) + STOPPING_LIMIT)
		return false;
	db->no_waits_until = now + STOPPING_LIMIT;
	return true;
}

int db_wait_slice(const struct db_wait *wait)
{
	int64_t now = monotonic_ms();

	if (is_out_of_time_to_stop(wait, now) || now >= wait->deadline)
		return 0;
	return (int)MIN(wait->deadline - now, SLICE);
}

int db_wait_fail(struct error *err)
{
	this_thread.timed_out = true;
	return error_retry(err, ERR_STORE_FAILED, SECOND,
			   "the store failed: it did not answer in time");
}
