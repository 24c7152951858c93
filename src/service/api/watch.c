#include "api/watch.h"

#include <errno.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

static void wake(struct watcher *watcher)
{
	if (watcher->asleep)
		MHD_resume_connection(watcher->connection);
	watcher->changed = !watcher->asleep;
	watcher->asleep = false;
}

static struct watcher **bucket_of(struct watch *watch, const char *id)
{
	return &watch->buckets[text_hash(id) % WATCH_BUCKETS];
}

static void wake_overdue(struct watch *watch, int64_t now)
{
	watch->next_deadline = now + HOUR;
	for (size_t i = 0; i < WATCH_BUCKETS; i++) {
		for (struct watcher *watcher = watch->buckets[i]; watcher;
		     watcher = watcher->next) {
			if (watcher->asleep && (watch->closed || watcher->deadline <= now))
				wake(watcher);
			if (watcher->asleep && watcher->deadline < watch->next_deadline)
				watch->next_deadline = watcher->deadline;
		}
	}
}

/* libmicrohttpd never times out a suspended connection. */
static void *run_timer(void *context)
{
	struct watch *watch = context;
	LOCK(&watch->lock);

	for (;;) {
		if (watch->closed || watch->next_deadline <= monotonic_ms())
			wake_overdue(watch, monotonic_ms());
		if (watch->closed)
			return NULL;
		wait_until(&watch->hurry, &watch->lock, watch->next_deadline);
	}
}

int watch_start(struct watch *watch, struct error *err)
{
	*watch = (struct watch){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
	if ((errno = pthread_create(&watch->timer, NULL, run_timer, watch)) != 0)
		return error_sys(err, "cannot start a thread");
	watch->started = true;
	return 0;
}

void watch_add(struct watch *watch, struct watcher *watcher)
{
	LOCK(&watch->lock);

	watcher->link = bucket_of(watch, watcher->id);
	watcher->next = *watcher->link;
	if (watcher->next)
		watcher->next->link = &watcher->next;
	*watcher->link = watcher;
}

void watch_remove(struct watch *watch, struct watcher *watcher)
{
	LOCK(&watch->lock);

	if (!watcher->link)
		return;
	*watcher->link = watcher->next;
	if (watcher->next)
		watcher->next->link = watcher->link;
	watcher->link = NULL;
}

enum sleep watch_sleep(struct watch *watch, struct watcher *watcher, int64_t deadline)
{
	LOCK(&watch->lock);

	if (watcher->changed) {
		watcher->changed = false;
		return SLEEP_MISSED;
	}
	if (watch->closed)
		return SLEEP_CLOSED;
	watcher->asleep = true;
	watcher->deadline = deadline;
	MHD_suspend_connection(watcher->connection);
	if (deadline < watch->next_deadline) {
		watch->next_deadline = deadline;
		pthread_cond_signal(&watch->hurry);
	}
	return SLEEP_BEGUN;
}

void watch_notify(void *context, const char *id, bool done)
{
	struct watch *watch = context;
	LOCK(&watch->lock);

	if (!id) {
		for (size_t i = 0; i < WATCH_BUCKETS; i++)
			for (struct watcher *each = watch->buckets[i]; each; each = each->next)
				wake(each);
		return;
	}
	for (struct watcher *watcher = *bucket_of(watch, id); watcher; watcher = watcher->next)
		if ((done || !watcher->only_done) && streq(watcher->id, id))
			wake(watcher);
}

void watch_close(struct watch *watch)
{
	if (!watch->started)
		return;
	pthread_mutex_lock(&watch->lock);
	watch->closed = true;
	pthread_cond_signal(&watch->hurry);
	pthread_mutex_unlock(&watch->lock);
	pthread_join(watch->timer, NULL);
	watch->started = false;
}
