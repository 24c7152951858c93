/* The `namespace` driver: ranproof-supervisor, confining each step in Linux namespaces. */
#pragma once

#include "base/error.h"
#include "launch/options.h"
#include "launch/sandbox.h"

/*
 * Starts the supervisor that is installed beside this program, with an empty environment and away
 * from the terminal's signals. It builds its first sandbox while it waits for the job. If this
 * machine cannot make one, that comes as the reason in job-ended, and not as an error here.
 */
int namespace_start(const struct sandbox_options *options, struct sandbox *sandbox,
		    struct error *err);

/* The same, with more of the supervisor's own flags. `flags` ends with NULL. */
int namespace_start_with(const struct sandbox_options *options, const char *const *flags,
			 struct sandbox *sandbox, struct error *err);
