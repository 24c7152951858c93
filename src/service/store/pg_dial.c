#include "store/pg_dial.h"

#include <string.h>

#include "base/clock.h"
#include "base/lock.h"

struct pg_dial {
	char *url;
	pthread_t thread;
	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t finished;
	bool done, abandoned;
	PGconn *connection;
};

static void dial_free(struct pg_dial *dial)
{
	PQfinish(dial->connection);
	free(dial->url);
	free(dial);
}

static void *run_dial(void *context)
{
	struct pg_dial *dial = context;
	/* The URL comes last, so that it can overrule the rest. */
	const char *keys[] = { "application_name", "connect_timeout",
			       "keepalives_idle",  "keepalives_interval",
			       "tcp_user_timeout", "target_session_attrs",
			       "dbname",           NULL };
	const char *values[] = {
		"ranproof", "5", "5", "2", "10000", "read-write", dial->url, NULL
	};
	PGconn *connection = PQconnectdbParams(keys, values, 1);
	bool abandoned;

	pthread_mutex_lock(&dial->lock);
	dial->connection = connection;
	dial->done = true;
	abandoned = dial->abandoned;
	pthread_cond_signal(&dial->finished);
	pthread_mutex_unlock(&dial->lock);
	if (abandoned)
		dial_free(dial);
	return NULL;
}

static int start_dial(struct pg_dial **out, const char *url, struct error *err)
{
	struct pg_dial *dial = xcalloc(1, sizeof(*dial));
	int failure;

	*dial = (struct pg_dial){ xstrdup(url), .lock = PTHREAD_MUTEX_INITIALIZER,
				  .finished = PTHREAD_COND_INITIALIZER };
	if ((failure = pthread_create(&dial->thread, NULL, run_dial, dial)) != 0) {
		dial_free(dial);
		return error_retry(err, ERR_STORE_FAILED, SECOND,
				   "the store failed: cannot start a thread: %s",
				   strerror(failure));
	}
	*out = dial;
	return 0;
}

static bool has_failed(struct pg_dial *dial)
{
	LOCK(&dial->lock);

	return dial->done && PQstatus(dial->connection) != CONNECTION_OK;
}

static bool await_done(struct pg_dial *dial, const struct db_wait *wait)
{
	LOCK(&dial->lock);
	int slice;

	while (!dial->done && (slice = db_wait_slice(wait)))
		wait_until(&dial->finished, &dial->lock, monotonic_ms() + slice);
	return dial->done;
}

int pg_dial(struct pg_dial **dial, const char *url, const struct db_wait *wait, PGconn **connection,
	    struct error *err)
{
	/* An earlier caller's attempt may have failed long ago, which says nothing about now. */
	if (*dial && has_failed(*dial))
		pg_dial_abandon(dial);
	if (!*dial && start_dial(dial, url, err) < 0)
		return -1;
	if (!await_done(*dial, wait))
		return db_wait_fail(err);
	*connection = steal((*dial)->connection);
	pg_dial_abandon(dial);
	return 0;
}

void pg_dial_abandon(struct pg_dial **slot)
{
	struct pg_dial *dial = steal(*slot);
	pthread_t thread;
	bool done;

	if (!dial)
		return;
	thread = dial->thread;
	pthread_mutex_lock(&dial->lock);
	done = dial->done;
	dial->abandoned = true;
	pthread_mutex_unlock(&dial->lock);
	if (done) {
		pthread_join(thread, NULL);
		dial_free(dial);
	} else {
		pthread_detach(thread);
	}
}
