/* Connections that wait for a change. They are suspended meanwhile, and hold no thread. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

#define WAITERS_BUCKETS 509

struct waiter {
	struct waiter *next, **link; /* `link` is NULL until waiters_add() */
	struct MHD_Connection *connection;
	const char *id; /* borrowed */
	bool only_done; /* not woken by other changes */
	bool changed, asleep;
	int64_t deadline;
};

struct waiters {
	pthread_mutex_t lock;
	pthread_cond_t hurry;
	pthread_t timer;
	struct waiter *buckets[WAITERS_BUCKETS]; /* by a hash of the id */
	int64_t next_deadline;
	bool started, closed;
};

int waiters_start(struct waiters *waiters, struct error *err);

/* Call before reading the subject, so that no change can fall between that and the sleep. */
void waiters_add(struct waiters *waiters, struct waiter *waiter);
void waiters_remove(struct waiters *waiters, struct waiter *waiter);

enum sleep {
	SLEEP_BEGUN,  /* suspended, until a change or `deadline` (monotonic) */
	SLEEP_MISSED, /* there was a change since the last call: look again */
	SLEEP_CLOSED, /* the server is stopping */
};

enum sleep waiters_sleep(struct waiters *waiters, struct waiter *waiter, int64_t deadline);

/* Fits the service's observer. The context is the waiters. */
void waiters_notify(void *context, const char *id, bool done);

/* Wakes everyone for good, as libmicrohttpd requires before it stops. */
void waiters_close(struct waiters *waiters);
