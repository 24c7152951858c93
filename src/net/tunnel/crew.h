/* Threads that each see one connection through, and that can be called off together. */
#pragma once

#include <pthread.h>

#include "base/error.h"

struct crew {
	pthread_mutex_t lock;
	pthread_cond_t shrank;
	size_t count;
	int stop; /* becomes readable when they are to return */
};

int crew_init(struct crew *crew, struct error *err);

int crew_start(struct crew *crew, void (*task)(void *context), void *context, struct error *err);

/* Gives them until `deadline` (monotonic), calls off the rest, waits, and releases the crew. */
void crew_finish(struct crew *crew, int64_t deadline);
