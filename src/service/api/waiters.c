#include "api/waiters.h"

#include <errno.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

static void wake(struct waiter *waiter)
{
	if (waiter->asleep)
		MHD_resume_connection(waiter->connection);
	waiter->changed = !waiter->asleep;
	waiter->asleep = false;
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
			if (waiter->asleep && (waiters->closed || waiter->deadline <= now))
				wake(waiter);
			if (waiter->asleep && waiter->deadline < waiters->next_deadline)
				waiters->next_deadline = waiter->deadline;
		}
	}
}

/* libmicrohttpd never times out a suspended connection. */
static void *run_timer(void *context)
{
	struct waiters *waiters = context;
	LOCK(&waiters->lock);

	for (;;) {
		if (waiters->closed || waiters->next_deadline <= monotonic_ms())
			wake_overdue(waiters, monotonic_ms());
		if (waiters->closed)
			return NULL;
		wait_until(&waiters->hurry, &waiters->lock, waiters->next_deadline);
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

enum sleep waiters_sleep(struct waiters *waiters, struct waiter *waiter, int64_t deadline)
{
	LOCK(&waiters->lock);

	if (waiter->changed) {
		waiter->changed = false;
		return SLEEP_MISSED;
	}
	if (waiters->closed)
		return SLEEP_CLOSED;
	waiter->asleep = true;
	waiter->deadline = deadline;
	MHD_suspend_connection(waiter->connection);
	if (deadline < waiters->next_deadline) {
		waiters->next_deadline = deadline;
		pthread_cond_signal(&waiters->hurry);
	}
	return SLEEP_BEGUN;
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
	pthread_cond_signal(&waiters->hurry);
	pthread_mutex_unlock(&waiters->lock);
	pthread_join(waiters->timer, NULL);
	waiters->started = false;
}
