#include "api/waiters.h"

#include <errno.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

static void wake(struct waiter *waiter)
{
	waiter_callback *callback = waiter->wake;

	waiter->wake = NULL;
	waiter->changed = !callback;
	if (callback)
		callback(waiter->context);
}

static struct waiter **bucket_of(struct waiters *waiters, const char *id)
{
	return &waiters->buckets[text_hash(id) % WAITERS_BUCKETS];
}

static void wake_overdue(struct waiters *waiters, int64_t now)
{
	waiters->next_deadline = now + HOUR;
	for (size_t i = 0; i < WAITERS_BUCKETS; i++) {
		for (struct waiter *waiter = waiters->buckets[i]; waiter; waiter = waiter->next) {
			if (waiter->wake && (waiters->closed || waiter->deadline <= now))
				wake(waiter);
			if (waiter->wake && waiter->deadline < waiters->next_deadline)
				waiters->next_deadline = waiter->deadline;
		}
	}
}

static void *run_timer(void *context)
{
	struct waiters *waiters = context;
	LOCK(&waiters->lock);

	for (;;) {
		if (waiters->closed || waiters->next_deadline <= monotonic_ms())
			wake_overdue(waiters, monotonic_ms());
		if (waiters->closed)
			return NULL;
		wait_until(&waiters->timer_changed, &waiters->lock, waiters->next_deadline);
	}
}

int waiters_start(struct waiters *waiters, struct error *err)
{
	*waiters = (struct waiters){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };
	if ((errno = pthread_create(&waiters->timer, NULL, run_timer, waiters)) != 0)
		return error_sys(err, "cannot start a thread");
	waiters->started = true;
	return 0;
}

void waiters_add(struct waiters *waiters, struct waiter *waiter)
{
	LOCK(&waiters->lock);

	waiter->link = bucket_of(waiters, waiter->id);
	waiter->next = *waiter->link;
	if (waiter->next)
		waiter->next->link = &waiter->next;
	*waiter->link = waiter;
}

void waiters_remove(struct waiters *waiters, struct waiter *waiter)
{
	LOCK(&waiters->lock);

	if (!waiter->link)
		return;
	*waiter->link = waiter->next;
	if (waiter->next)
		waiter->next->link = waiter->link;
	waiter->link = NULL;
}

void waiters_sleep(struct waiters *waiters, struct waiter *waiter, waiter_callback *callback,
		   void *context)
{
	LOCK(&waiters->lock);

	waiter->wake = callback;
	waiter->context = context;
	if (waiter->changed || waiters->closed) {
		wake(waiter);
	} else if (waiter->deadline < waiters->next_deadline) {
		waiters->next_deadline = waiter->deadline;
		pthread_cond_signal(&waiters->timer_changed);
	}
}

void waiters_notify(void *context, const char *id, bool done)
{
	struct waiters *waiters = context;
	LOCK(&waiters->lock);

	if (!id) {
		for (size_t i = 0; i < WAITERS_BUCKETS; i++)
			for (struct waiter *each = waiters->buckets[i]; each; each = each->next)
				wake(each);
		return;
	}
	for (struct waiter *waiter = *bucket_of(waiters, id); waiter; waiter = waiter->next)
		if ((done || !waiter->only_done) && streq(waiter->id, id))
			wake(waiter);
}

void waiters_close(struct waiters *waiters)
{
	if (!waiters->started)
		return;
	pthread_mutex_lock(&waiters->lock);
	waiters->closed = true;
	pthread_cond_signal(&waiters->timer_changed);
	pthread_mutex_unlock(&waiters->lock);
	pthread_join(waiters->timer, NULL);
	waiters->started = false;
}
