/*
 * A local sandbox, whichever driver started it: a process that takes one job and answers with
 * events, over one socket.
 */
#pragma once

#include <sys/types.h>

#include "base/mem.h"

/* All zeros is no sandbox. */
struct sandbox {
	pid_t pid;

	/*
	 * Write the job here with MSG_NOSIGNAL, or with SIGPIPE ignored; then read events. Cancel
	 * with shutdown(SHUT_WR), and go on reading: the job still ends with job-ended.
	 */
	int fd;
};

#define auto_sandbox auto_with(sandbox_release)

/*
 * Hangs up, which cancels a job that still runs. Waits only a moment for the process: one that has
 * a large tree to delete finishes that by itself.
 */
void sandbox_release(struct sandbox *sandbox);
