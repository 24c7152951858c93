/* A runner's own life, apart from its jobs: when it should leave, and what it has cost. */
#pragma once

#include "actions/actions.h"

/* The handler of WARM_RUNNER_WORK. The context is a `struct actions`. */
int warm_runner_poll(void *context, const struct work *work, int64_t *wait_ms, struct error *err);
