/* Tells whoever waits for a run, an agent or a delivery, on any replica, to look at it again. */
#pragma once

#include <pthread.h>

#include "queue/workers.h"

/* Called from any thread. A NULL `id` means that anything may have changed. */
typedef void change_observer(void *context, const char *id, bool done);

struct notifier {
	/* Set these before any thread uses it. */
	struct workers *workers;
	struct replica *replica;   /* NULL unless the store is shared */
	change_observer *observer; /* may be NULL */
	void *observer_context;

	pthread_mutex_t lock;
	pthread_cond_t ended;
	uint64_t endings;
	bool stopped;
};

/* clang-format off */
#define NOTIFIER_INIT { .lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER }
/* clang-format on */

/* Passes news on to this process's workers and waiters. The context is the notifier. */
news_listener notifier_receive;

/* Says that `id` has changed, or is `done`. */
void notifier_announce(struct notifier *notifier, const char *id, bool done);

/*
 * Waits until something has been announced as done since the call that set *seen, which starts as
 * UINT64_MAX. Returns false once `deadline` (monotonic) has come or the notifier has been stopped.
 */
bool notifier_await_ending(struct notifier *notifier, uint64_t *seen, int64_t deadline);

/* Ends every wait, now and later. */
void notifier_stop(struct notifier *notifier);
