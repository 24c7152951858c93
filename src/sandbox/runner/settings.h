/* The runner's command line. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "launch/options.h"

struct runner_settings {
	const char *socket_path; /* borrowed from argv; NULL if `listen_fd` was given */
	int64_t listen_fd;
	int64_t client_uid;
	int64_t pool;
	int64_t retention; /* of mirrors */
	int log_level;
	bool lifeline;
	struct sandbox_options sandbox;
};

/* Release `settings` whether or not this succeeds. */
int runner_settings_parse(int argc, char **argv, struct runner_settings *settings,
			  struct error *err);

void runner_settings_release(struct runner_settings *settings);
