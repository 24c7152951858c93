#include "queue/notifier.h"

#include "base/lock.h"

static void wake_waiters(struct notifier *notifier, bool stop)
{
	LOCK(&notifier->lock);

	notifier->endings++;
	notifier->stopped |= stop;
	pthread_cond_broadcast(&notifier->ended);
}

void notifier_receive(void *context, enum news news, const char *subject)
{
	struct notifier *notifier = context;
	bool done = news != NEWS_CHANGE;

	if (news == NEWS_WORK || news == NEWS_ANY)
		workers_signal(notifier->workers);
	if (news == NEWS_WORK)
		return;
	if (done)
		wake_waiters(notifier, false);
	if (notifier->observer)
		notifier->observer(notifier->observer_context, news == NEWS_ANY ? NULL : subject,
				   done);
}

void notifier_announce(struct notifier *notifier, const char *id, bool done)
{
	enum news news = done ? NEWS_ENDING : NEWS_CHANGE;

	if (notifier->replica)
		replica_tell(notifier->replica, news, id);
	else
		notifier_receive(notifier, news, id);
}

bool notifier_await_ending(struct notifier *notifier, uint64_t *seen, int64_t deadline)
{
	LOCK(&notifier->lock);

	if (notifier->endings == *seen && !notifier->stopped)
		wait_until(&notifier->ended, &notifier->lock, deadline);
	*seen = notifier->endings;
	return !notifier->stopped && monotonic_ms() < deadline;
}

void notifier_stop(struct notifier *notifier)
{
	wake_waiters(notifier, true);
}
