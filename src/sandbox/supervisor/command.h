/* Process 2 of a jail. It gives up all privilege, waits for the step, and becomes its command. */
#pragma once

#include "supervisor/inside.h"

/*
 * It makes the cgroup namespace, once it is in its cgroup. It also makes the network namespace,
 * which takes as long as all of init's mounts, and sends that to `init` with MESSAGE_READY.
 */
_Noreturn void command_launch(const struct inside *inside, int init);
