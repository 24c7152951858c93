/* Process 2 of a jail. It gives up all privilege, waits for the step, and becomes its command. */
#pragma once

#include "supervisor/inside.h"

/*
 * Runs in the new process, which must already be in its cgroup, since it creates the cgroup
 * namespace. It also creates the network namespace and sends that to `init` with MESSAGE_READY.
 * That takes as long as all of init's mounts, so the two processes work in parallel.
 */
_Noreturn void command_launch(const struct inside *inside, int init);
