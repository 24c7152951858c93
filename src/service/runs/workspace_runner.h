/* What the service asks of the runner about a workspace. Only the first checks a token. */
#pragma once

#include "runs/service.h"
#include "store/tokens.h"
#include "store/workspaces.h"

/* Loads a workspace that the token may use, and notes that it has been used. */
int workspace_use(const struct service *service, const struct token *token, const char *id,
		  struct workspace *workspace, struct error *err);

/* Sends an order, and returns the connection to exchange its entries on. `path` may be NULL. */
int workspace_order(const struct service *service, const struct workspace *workspace,
		    const char *action, const char *path, int64_t offset, struct error *err);

/* Makes its directory, over a new `connection` to its runner. */
int workspace_make_dir(const struct service *service, const struct workspace *workspace,
		       int connection, struct error *err);

/* Has its runner, and no other, remove its files. */
int workspace_remove_dir(const struct service *service, const struct workspace *workspace,
			 struct error *err);

/* Ends the entries of a "write", and waits for its answer. With a `fault`, it aborts the write. */
int workspace_end_write(int connection, const struct error *fault, struct error *err);

/* Checks the workspace's commit out into it, and sets its `depth` and `lfs`. */
int workspace_check_out(const struct service *service, struct workspace *workspace,
			const struct project *project, struct error *err);

/* Adds a patch of all that has changed since the workspace was made. */
int workspace_changes(const struct service *service, const struct workspace *workspace,
		      int64_t max_bytes, struct buf *patch, struct error *err);

int workspace_apply(const struct service *service, const struct workspace *workspace,
		    const struct buf *patch, struct error *err);

/* workspace_changes() for a worker. Fails with "workers_busy" if half of them are in it already. */
int workspace_changes_for_run(const struct service *service, const struct workspace *workspace,
			      struct buf *patch, struct error *err);
