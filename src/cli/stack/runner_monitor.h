/*
 * A small process that starts the service's own runner, and starts it again if it dies. The service
 * cannot do that itself, since it gives up exec once it has started.
 */
#pragma once

#include <sys/types.h>

#include "config/config.h"

/* All zeros is none. */
struct runner_monitor {
	pid_t pid;
	int lifeline; /* a pipe; the monitor and the runner exit when it is closed */
	char *socket_path;
};

/* Call before starting threads, and before reading any secret: the monitor is a fork of this
 * process. */
int runner_monitor_start(struct runner_monitor *monitor, const struct config *config,
			 const char *state_dir, const char *socket_path, struct error *err);

/* Ends the runner, and waits for it. It also ends if this process dies. */
void runner_monitor_release(struct runner_monitor *monitor);
