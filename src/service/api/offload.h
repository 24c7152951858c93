/*
 * Threads that do what the event loop must not. They start when there is a task for them, and end
 * when there has been none for a while, so an idle service has none.
 */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "tunnel/thread_group.h"

/* The pool borrows it until `run` is called. */
struct offload_task {
	void (*run)(void *context);
	void *context;
	STAILQ_ENTRY(offload_task) link;
};

/* All zeros is one that has not been set up. */
struct offload {
	size_t max_threads, max_tasks;
	struct thread_group group;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t added;
	STAILQ_HEAD(, offload_task) queue;
	size_t threads, tasks; /* the tasks are those that are queued or running */
	bool stopping;
};

int offload_init(struct offload *pool, size_t max_threads, size_t max_tasks, struct error *err);

/* Tasks start in order. Returns false if there are `max_tasks` already, or no thread can be had. */
bool offload_add(struct offload *pool, struct offload_task *task);

/* Waits for the tasks. Call once no more can be added. */
void offload_release(struct offload *pool);
