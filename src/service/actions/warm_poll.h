/* A warm runner's own life, apart from its jobs: when it should leave, and what it has cost. */
#pragma once

#include "actions/actions.h"
#include "store/warm_runners.h"
#include "store/work.h"

#define WARM_RUNNER_WORK "runner"

/* How long a warm runner gets to cancel a job, before its whole workflow run is cancelled. */
#define WARM_CANCEL_TIMEOUT (10 * SECOND)

/* warm_runner_move(), and then wakes the runner's request for orders, and its poll if it leaves. */
int warm_move(const struct actions *actions, struct warm_runner *runner,
	      enum warm_runner_phase phase, struct error *err);

/* The handler of WARM_RUNNER_WORK. The context is a `struct actions`. */
int warm_runner_poll(void *context, const struct work *work, int64_t *wait_ms, struct error *err);
