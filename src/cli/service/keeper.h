/*
 * The service's own runner. The service cannot exec once it has started, so a small process is
 * split off beforehand, which starts the runner and starts it again if it dies.
 */
#pragma once

#include <sys/types.h>

#include "config/config.h"

/* All zeros is none. */
struct keeper {
	pid_t pid;
	int lifeline;
	char *socket_path;
};

/* Call before starting threads, and before reading any secret: the keeper is a copy of us. */
int keeper_start(struct keeper *keeper, const struct config *config, const char *state_dir,
		 const char *socket_path, struct error *err);

/* Ends the runner, and waits for it. It also ends if this process dies. */
void keeper_release(struct keeper *keeper);
