/* Requests that wait for something to change, or for a deadline. They hold no thread meanwhile. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

#define WAITERS_BUCKETS 509

/* Called from any thread, with the waiters' lock held, so it must not block. */
typedef void waiter_callback(void *context);

struct waiter {
	/* Set by its owner. */
	char *id;         /* of what it waits for */
	bool only_done;   /* if set, it is woken only when that has ended */
	int64_t deadline; /* monotonic */

	struct waiter *next, **link; /* `link` is NULL until waiters_add() */
	bool changed;                /* while it was awake */
	waiter_callback *wake;       /* NULL unless it is asleep */
	void *context;
};

struct waiters {
	pthread_mutex_t lock;
	pthread_cond_t timer_changed;
	pthread_t timer;
	struct waiter *buckets[WAITERS_BUCKETS]; /* by a hash of the id */
	int64_t next_deadline;
	bool started;
	atomic_bool closed;
};

int waiters_start(struct waiters *waiters, struct error *err);

/* Call before reading the subject, so that no change can fall between that and the sleep. */
void waiters_add(struct waiters *waiters, struct waiter *waiter);
void waiters_remove(struct waiters *waiters, struct waiter *waiter);

/*
 * Calls `callback` once: at the next change, or at the waiter's deadline. It does so at once if
 * there has been a change since the last sleep, or if waiters_close() has been called.
 */
void waiters_sleep(struct waiters *waiters, struct waiter *waiter, waiter_callback *callback,
		   void *context);

/* The service's observer, whose context is a struct waiters. A NULL id wakes everyone. */
void waiters_notify(void *context, const char *id, bool done);

/* Wakes everyone, and lets nobody sleep again. */
void waiters_close(struct waiters *waiters);
