/* A runner's own life, apart from its jobs: when it should leave, and what it has cost. */
#pragma once

#include "actions/live.h"

/* The handler of RUNNER_WORK. The context is a `struct live`. */
int live_tend(void *context, const struct work *work, int64_t *wait_ms, struct error *err);
