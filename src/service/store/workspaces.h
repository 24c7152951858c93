/* Workspaces in the store. Their files are the runner's. */
#pragma once

#include "store/db.h"

struct workspace {
	char *id, *owner;
	char *repo_name, *repo, *commit; /* NULL unless it started from a repository */
	int64_t depth;                   /* as in the job that checked it out */
	bool lfs;
	char *config; /* a ranproof.yml that stands in for the operator's tasks; or NULL */
	int64_t created_ms, used_ms;
	char *runner; /* the name of the one that has its files; NULL for the service's own */
};

#define auto_workspace auto_with(workspace_release)

int workspace_insert(struct db *db, const struct workspace *workspace, struct error *err);

/* Returns 1, or 0 if there is no such workspace. */
int workspace_load(struct db *db, const char *id, struct workspace *workspace, struct error *err);

/* Adds the ids, newest first. A NULL `owner` means anyone's. */
int workspace_ids(struct db *db, const char *owner, struct list *ids, struct error *err);

int workspace_touch(struct db *db, const char *id, struct error *err);

/* Deletes it if it was last used before `cutoff`, and then returns 1. */
int workspace_forget(struct db *db, const char *id, int64_t cutoff, struct error *err);

/* Replaces the payload of the work that tends it. */
int workspace_set_payload(struct db *db, const char *id, const char *payload, struct error *err);

/* Adds the ids of its runs that are not done. */
int workspace_runs(struct db *db, const char *id, struct list *ids, struct error *err);

/* Returns 1 if it is the turn of `run`, as it then is until workspace_lock_release(). */
int workspace_lock_take(struct db *db, const char *id, const char *run, struct error *err);

/* For a run that is done, whether or not it had its turn. Wakes the next. */
int workspace_lock_release(struct db *db, const char *id, const char *run, struct error *err);

void workspace_release(struct workspace *workspace);
