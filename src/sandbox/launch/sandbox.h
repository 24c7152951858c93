/*
 * A local sandbox, whichever driver started it: a process that takes one job and answers with
 * events, over one socket.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/list.h"
#include "launch/seed.h"

/* All zeros is no sandbox. */
struct sandbox {
	pid_t pid;

	/*
	 * Write the job here with MSG_NOSIGNAL, or with SIGPIPE ignored; then read events. Cancel
	 * with shutdown(SHUT_WR), and go on reading: the job still ends with job-ended.
	 */
	int fd;

	struct seed seed; /* optional; it is released with the sandbox */
};

#define auto_sandbox auto_with(sandbox_release)

/*
 * For drivers: starts the program `argv` with the socket as its standard input and output, in a
 * session of its own and with an empty environment.
 */
int sandbox_spawn(const struct list *argv, struct sandbox *sandbox, struct error *err);

/*
 * For drivers that are part of this program: forks, and returns in both processes. The child has no
 * `sandbox`, but a session of its own and the socket's other end, `connection`.
 */
int sandbox_fork(struct sandbox *sandbox, int *connection, struct error *err);

/* Waits for the process to end by itself, and then releases it. Returns its wait() status. */
int sandbox_wait(struct sandbox *sandbox);

/*
 * Hangs up, which cancels a job that still runs, and reaps the process if it has ended. If not, it
 * clears up by itself, and is left for init or a subreaper. A caller that lives on and reaps
 * nothing else should follow job-ended with sandbox_wait() instead.
 */
void sandbox_release(struct sandbox *sandbox);
