/* Admission: from a request to a job. The other half, engine_submit(), is in engine/engine.h. */
#pragma once

#include "engine/engine.h"
#include "store/workspaces.h"

/*
 * For a run that has no job yet: looks up its repository, resolves its ref, reads the tasks from
 * the default branch, and plans. Sets the run's `repo` and `commit`, and stores nothing.
 */
int admit_run(const struct engine *engine, struct run *run, struct buf *job_text,
	      struct error *err);

/* Opens the repository called `name`, and reads its project. Release both in any case. */
int admit_open_repo(const struct engine *engine, const char *name, struct repo *repo,
		    struct project *project, struct error *err);

/* The same for a workspace. It leaves empty whichever of the two the workspace has none of. */
int admit_open_workspace(const struct engine *engine, const struct workspace *workspace,
			 struct repo *repo, struct project *project, struct error *err);
