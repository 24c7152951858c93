/* What a workspace adds to a run's life. */
#pragma once

#include "job/result.h"
#include "runs/service.h"
#include "store/workspaces.h"

/* Loads it, whoever owns it, or fails with "no_such_workspace". */
int workspace_require(const struct service *service, const char *id, struct workspace *workspace,
		      struct error *err);

/* Returns 1 if the run may go on. If not, it is woken when it may. */
int workspace_lock_await(const struct service *service, const struct run *run, struct error *err);

/* Gives each fix that names a workspace that workspace's changes, as its patch. */
int workspace_fill_fixes(const struct service *service, struct fixes *fixes, struct error *err);

/* If the job ran on a copy, applies what it changed there, and says in `view` how that went. */
void workspace_bring_back(const struct service *service, const struct run *run,
			  const struct result *result, json_t *view);
