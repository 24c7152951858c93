#include "tunnel/thread_group.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"

struct member {
	struct thread_group *group;
	void (*task)(void *context);
	void *context;
};

int thread_group_init(struct thread_group *group, struct error *err)
{
	*group = (struct thread_group){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
					.stop = eventfd(0, EFD_CLOEXEC) };
	return group->stop < 0 ? error_sys(err, "cannot make an eventfd") : 0;
}

static void remove_member(struct thread_group *group)
{
	LOCK(&group->lock);

	group->count--;
	pthread_cond_broadcast(&group->shrank);
}

static void *run_member(void *context)
{
	struct member member = *(struct member *)context;

	free(context);
	member.task(member.context);
	/* Left until the thread exits, this could race with the clean-up at exit(). */
	OPENSSL_thread_stop();
	remove_member(member.group);
	return NULL;
}

int thread_group_start(struct thread_group *group, void (*task)(void *context), void *context,
		       struct error *err)
{
	LOCK(&group->lock);
	struct member *member = xcalloc(1, sizeof(*member));
	pthread_t thread;
	int failure;

	*member = (struct member){ group, task, context };
	if ((failure = pthread_create(&thread, NULL, run_member, member)) != 0) {
		free(member);
		errno = failure;
		return error_sys(err, "cannot start a thread");
	}
	pthread_detach(thread);
	group->count++;
	return 0;
}

void thread_group_finish(struct thread_group *group, int64_t deadline)
{
	LOCK(&group->lock);

	while (group->count && monotonic_ms() < deadline)
		wait_until(&group->shrank, &group->lock, deadline);
	eventfd_write(group->stop, 1);
	while (group->count)
		pthread_cond_wait(&group->shrank, &group->lock);
	close_fd(&group->stop);
}
