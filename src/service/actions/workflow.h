/* The files that run a job on Actions. */
#pragma once

#include "config/config.h"

#define WORKFLOW_NAME "ranproof.yml"
#define WORKFLOW_PATH ".github/workflows/" WORKFLOW_NAME
#define SUPERVISOR_PATH ".github/ranproof/supervisor.c"
#define JOB_PATH ".github/ranproof/job"

#define COMMIT_PERMISSIONS "contents:write workflows:write actions:write"
#define DISPATCH_PERMISSIONS "contents:read actions:write"

/* How a workflow run shows which of our runs it is: by its branch, or by its title. */
#define BRANCH_PREFIX "ranproof/run/"
#define TITLE_PREFIX "ranproof "

/* How much longer than the job its workflow may take, for fetching and installing. */
#define WORKFLOW_ALLOWANCE (20 * MINUTE)

enum workflow_mode {
	WORKFLOW_COMMIT,
	WORKFLOW_DISPATCH
};

extern const char supervisor_source[];

/* `enterprise_server` leaves out what that does not know yet. The caller frees the text. */
char *workflow_text(enum workflow_mode mode, const struct config *config, bool enterprise_server);
