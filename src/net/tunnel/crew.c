#include "tunnel/crew.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"

struct member {
	struct crew *crew;
	void (*task)(void *context);
	void *context;
};

int crew_init(struct crew *crew, struct error *err)
{
	*crew = (struct crew){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
			       .stop = eventfd(0, EFD_CLOEXEC) };
	return crew->stop < 0 ? error_sys(err, "cannot make an eventfd") : 0;
}

static void leave(struct crew *crew)
{
	LOCK(&crew->lock);

	crew->count--;
	pthread_cond_broadcast(&crew->shrank);
}

static void *run_member(void *context)
{
	struct member member = *(struct member *)context;

	free(context);
	member.task(member.context);
	/* Left to the thread's end, this could race with the process's. */
	OPENSSL_thread_stop();
	leave(member.crew);
	return NULL;
}

int crew_start(struct crew *crew, void (*task)(void *context), void *context, struct error *err)
{
	LOCK(&crew->lock);
	struct member *member = xcalloc(1, sizeof(*member));
	pthread_t thread;
	int failure;

	*member = (struct member){ crew, task, context };
	if ((failure = pthread_create(&thread, NULL, run_member, member)) != 0) {
		free(member);
		errno = failure;
		return error_sys(err, "cannot start a thread");
	}
	pthread_detach(thread);
	crew->count++;
	return 0;
}

void crew_finish(struct crew *crew, int64_t deadline)
{
	LOCK(&crew->lock);

	while (crew->count && monotonic_ms() < deadline)
		wait_until(&crew->shrank, &crew->lock, deadline);
	eventfd_write(crew->stop, 1);
	while (crew->count)
		pthread_cond_wait(&crew->shrank, &crew->lock);
	close_fd(&crew->stop);
}
