/* What the service asks of the runner about a workspace. Only the first checks a token. */
#pragma once

#include "runs/service.h"
#include "store/tokens.h"
#include "store/workspaces.h"

/* Loads a workspace that the token may use, and notes that it has been used. */
int workspace_use(const struct service *service, const struct token *token, const char *id,
		  struct workspace *workspace, struct error *err);

/* Orders an action, and returns the connection, on which entries then pass. `path` may be NULL. */
int workspace_order(const struct service *service, const struct workspace *workspace,
		    const char *action, const char *path, int64_t offset, struct error *err);

/* Makes its directory, over a new `connection` to its runner. */
int workspace_make_dir(const struct service *service, const struct workspace *workspace,
		       int connection, struct error *err);

/* Has its runner, and no other, remove its files. */
int workspace_remove_dir(const struct service *service, const struct workspace *workspace,
			 struct error *err);

/* Closes the entries of a "write", and waits for its answer. `fault`, if any, calls it off. */
int workspace_end_write(int connection, const struct error *fault, struct error *err);

/* Checks the workspace's commit out into it, and sets its `depth` and `lfs`. */
int workspace_check_out(const struct service *service, struct workspace *workspace,
			const struct project *project, struct error *err);

/* Adds a patch of all that has changed since then. */
int workspace_changes(const struct service *service, const struct workspace *workspace,
		      int64_t max_bytes, struct buf *patch, struct error *err);

int workspace_apply(const struct service *service, const struct workspace *workspace,
		    const struct buf *patch, struct error *err);

/* workspace_changes() for a worker, of which no more than half may be waiting for one. */
int workspace_changes_for_run(const struct service *service, const struct workspace *workspace,
			      struct buf *patch, struct error *err);
