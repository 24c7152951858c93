/* Connections that wait for a change. They are suspended meanwhile, and hold no thread. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

#define WATCH_BUCKETS 509

struct watcher {
	struct watcher *next, **link; /* `link` is NULL until watch_add() */
	struct MHD_Connection *connection;
	const char *id; /* borrowed */
	bool only_done; /* not woken by other changes */
	bool changed, asleep;
	int64_t deadline;
};

struct watch {
	pthread_mutex_t lock;
	pthread_cond_t hurry;
	pthread_t timer;
	struct watcher *buckets[WATCH_BUCKETS]; /* by a hash of the id */
	int64_t next_deadline;
	bool started, closed;
};

int watch_start(struct watch *watch, struct error *err);

/* Call before reading the subject, so that no change can fall between that and the sleep. */
void watch_add(struct watch *watch, struct watcher *watcher);
void watch_remove(struct watch *watch, struct watcher *watcher);

enum sleep {
	SLEEP_BEGUN,  /* suspended, until a change or `deadline` (monotonic) */
	SLEEP_MISSED, /* there was a change since the last call: look again */
	SLEEP_CLOSED, /* the server is stopping */
};

enum sleep watch_sleep(struct watch *watch, struct watcher *watcher, int64_t deadline);

/* Fits the engine's observer. The context is the watch. */
void watch_notify(void *context, const char *id, bool done);

/* Wakes everyone for good, as libmicrohttpd requires before it stops. */
void watch_close(struct watch *watch);
