/* Detached threads that can be told to stop, and be waited for, all together. */
#pragma once

#include <pthread.h>

#include "base/error.h"

struct thread_group {
	pthread_mutex_t lock;
	pthread_cond_t shrank;
	size_t count;
	int stop; /* becomes readable when they are to return */
};

int thread_group_init(struct thread_group *group, struct error *err);

int thread_group_start(struct thread_group *group, void (*task)(void *context), void *context,
		       struct error *err);

/* Waits until `deadline` (monotonic), tells those left to stop, waits again, and releases it. */
void thread_group_finish(struct thread_group *group, int64_t deadline);
