/* What the operator, or the CLI's user, chooses about local sandboxes of any kind. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

struct sandbox_options {
	char *state_dir;        /* scratch space and mirrors live here; made if missing */
	char *dir;              /* what the main tree starts as a copy of; NULL for nothing */
	struct list toolchains; /* DIR or DIR:AT, to be seen read-only */
	struct list hidden;     /* paths to cover, should they lie in /usr, /opt or a toolchain */
	struct list env;        /* K=V; a step's own variables override these */
	struct list path;       /* directories for PATH, after each step's own */
	bool allow_rlimits;     /* without a cgroup, settle for rlimits rather than refuse */
	bool own_scope;         /* ask systemd for a cgroup, if it has not delegated ours */
	struct list plugins;    /* NAME=WORD, for each word of the command line of each */
	int64_t plugin_timeout; /* how long a plug-in may be silent, or overrun a timeout */
};

void sandbox_options_release(struct sandbox_options *options);
