#include "api/offload.h"

#include "base/clock.h"
#include "base/lock.h"

#define IDLE_LIMIT (2 * SECOND)

int offload_init(struct offload *pool, size_t max_threads, size_t max_tasks, struct error *err)
{
	*pool = (struct offload){ .lock = PTHREAD_MUTEX_INITIALIZER,
				  .added = PTHREAD_COND_INITIALIZER };
	STAILQ_INIT(&pool->queue);
	if (thread_group_init(&pool->group, err) < 0)
		return -1;
	pool->max_threads = max_threads;
	pool->max_tasks = max_tasks;
	return 0;
}

static void run_tasks(void *context)
{
	struct offload *pool = context;
	LOCK(&pool->lock);

	for (;;) {
		int64_t deadline = monotonic_ms() + IDLE_LIMIT;
		struct offload_task *task;

		while (STAILQ_EMPTY(&pool->queue) && !pool->stopping && monotonic_ms() < deadline)
			wait_until(&pool->added, &pool->lock, deadline);
		if (!(task = STAILQ_FIRST(&pool->queue)))
			break;
		STAILQ_REMOVE_HEAD(&pool->queue, link);
		pthread_mutex_unlock(&pool->lock);
		task->run(task->context);
		pthread_mutex_lock(&pool->lock);
		pool->tasks--;
	}
	pool->threads--;
}

static bool enqueue(struct offload *pool, struct offload_task *task)
{
	LOCK(&pool->lock);
	struct error ignored;

	if (pool->tasks == pool->max_tasks)
		return false;
	if (pool->threads <= pool->tasks && pool->threads < pool->max_threads &&
	    thread_group_start(&pool->group, run_tasks, pool, &ignored) == 0)
		pool->threads++;
	if (pool->threads == 0)
		return false;
	pool->tasks++;
	STAILQ_INSERT_TAIL(&pool->queue, task, link);
	return true;
}

bool offload_add(struct offload *pool, struct offload_task *task)
{
	if (!enqueue(pool, task))
		return false;
	pthread_cond_signal(&pool->added);
	return true;
}

void offload_release(struct offload *pool)
{
	if (!pool->max_threads)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->added);
	pthread_mutex_unlock(&pool->lock);
	thread_group_finish(&pool->group, 0);
	pool->max_threads = 0;
}
