/* A run on a directory of this machine, with no service, store or network library. */
#pragma once

#include "cli/invocation.h"

/* Returns the exit status, or -1. */
int run_locally(struct invocation *invocation, struct error *err);
