/* Holding a mutex until the end of a scope, and waiting with a timeout. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/mem.h"

#define LOCK(mutex)                                                                                \
	auto_with(unlock_mutex) __attribute__((unused)) pthread_mutex_t *held = lock_mutex(mutex)

static inline pthread_mutex_t *lock_mutex(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void unlock_mutex(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Waits for a signal, or until monotonic_ms() reaches `deadline`. */
static inline void wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline)
{
	struct timespec until = { deadline / 1000, deadline % 1000 * 1000000 };

	pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

/* Takes the mutex, or returns false once monotonic_ms() has reached `deadline`. */
static inline bool lock_until(pthread_mutex_t *mutex, int64_t deadline)
{
	struct timespec until = { deadline / 1000, deadline % 1000 * 1000000 };

	return pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &until) == 0;
}
