/* Admission: from a request to a job. */
#pragma once

#include "runs/service.h"
#include "store/workspaces.h"

/*
 * For a run that has no job yet: looks up its repository, resolves its ref, reads the tasks from
 * the default branch, and plans. Sets the run's `repo` and `commit`, and stores nothing.
 */
int admit_run(const struct service *service, struct run *run, struct buf *job_text,
	      struct error *err);

/* The same for a run that is being submitted, if that takes no call to GitHub or the runner. */
int admit_submission(const struct service *service, const struct submission *submission,
		     struct run *run, struct buf *job_text, struct error *err);

/* Fails with "not_configured" if there is no way to reach a repository. */
int admit_check_github(const struct service *service, struct error *err);

/* Opens the repository called `name`, and reads its project. Release both in any case. */
int admit_open_repo(const struct service *service, const char *name, struct repo *repo,
		    struct project *project, struct error *err);

/* The same for a workspace. It leaves empty whichever of the two the workspace has none of. */
int admit_open_workspace(const struct service *service, const struct workspace *workspace,
			 struct repo *repo, struct project *project, struct error *err);
