/* What a workspace adds to a run's life. */
#pragma once

#include "job/result.h"
#include "runs/service.h"
#include "store/workspaces.h"

/* Loads a workspace, whoever owns it, or fails with "no_such_workspace". */
int workspace_require(const struct service *service, const char *id, struct workspace *workspace,
		      struct error *err);

/* Runs use a workspace one at a time. Returns 1 if this one has it; if not, it is woken later. */
int workspace_lock_await(const struct service *service, const struct run *run, struct error *err);

/* For each fix that names a workspace, sets its patch to that workspace's changes. */
int workspace_fill_fixes(const struct service *service, struct fixes *fixes, struct error *err);

/*
 * If the job ran on a copy of the workspace, applies what it changed to the workspace itself, and
 * says in `view` how that went. A second call applies nothing. It fails only if the store does.
 */
int workspace_apply_run(const struct service *service, const struct run *run,
			const struct result *result, json_t *view, struct error *err);
