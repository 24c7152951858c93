#include "store/workspaces.h"

#include <stdlib.h>

#include "base/clock.h"
#include "store/work.h"

#define NEXT_IN_LINE                                                                               \
	"SELECT id FROM runs WHERE workspace = $1 AND lane IS NOT NULL AND state = 'queued'"       \
	" ORDER BY id LIMIT 1"

int workspace_insert(struct db *db, const struct workspace *workspace, struct error *err)
{
	return db_write(
		db,
		"INSERT INTO workspaces (id, owner, repo_name, repo, commit_id, depth, lfs, config,"
		" created_ms, used_ms, runner) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
		VALUES(TEXT(workspace->id), TEXT(workspace->owner), TEXT(workspace->repo_name),
		       TEXT(workspace->repo), TEXT(workspace->commit), NUMBER(workspace->depth),
		       NUMBER(workspace->lfs), TEXT(workspace->config),
		       NUMBER(workspace->created_ms), NUMBER(workspace->used_ms),
		       TEXT(workspace->runner)),
		err);
}

int workspace_load(struct db *db, const char *id, struct workspace *workspace, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db,
			     "SELECT id, owner, repo_name, repo, commit_id, depth, lfs, config,"
			     " created_ms, used_ms, runner FROM workspaces WHERE id = $1",
			     VALUES(TEXT(id)), &rows, err);

	if (found > 0)
		*workspace = (struct workspace){
			.id = rows_copy(&rows, 0),
			.owner = rows_copy(&rows, 1),
			.repo_name = rows_copy(&rows, 2),
			.repo = rows_copy(&rows, 3),
			.commit = rows_copy(&rows, 4),
			.depth = rows_number(&rows, 5),
			.lfs = rows_number(&rows, 6),
			.config = rows_copy(&rows, 7),
			.created_ms = rows_number(&rows, 8),
			.used_ms = rows_number(&rows, 9),
			.runner = rows_copy(&rows, 10),
		};
	return found;
}

int workspace_ids(struct db *db, const char *owner, struct list *ids, struct error *err)
{
	if (!owner)
		return db_list(db, "SELECT id FROM workspaces ORDER BY id DESC", NULL, ids, err);
	return db_list(db, "SELECT id FROM workspaces WHERE owner = $1 ORDER BY id DESC",
		       VALUES(TEXT(owner)), ids, err);
}

int workspace_touch(struct db *db, const char *id, struct error *err)
{
	return db_run_lazily(db, "UPDATE workspaces SET used_ms = $2 WHERE id = $1",
			     VALUES(TEXT(id), NUMBER(now_ms())), err) < 0
		       ? -1
		       : 0;
}

int workspace_forget(struct db *db, const char *id, int64_t cutoff, struct error *err)
{
	return db_run(db, "DELETE FROM workspaces WHERE id = $1 AND used_ms < $2",
		      VALUES(TEXT(id), NUMBER(cutoff)), err);
}

int workspace_set_payload(struct db *db, const char *id, const char *payload, struct error *err)
{
	return db_write(db, "UPDATE work SET payload = $2 WHERE subject = $1",
			VALUES(TEXT(id), TEXT(payload)), err);
}

int workspace_runs(struct db *db, const char *id, struct list *ids, struct error *err)
{
	return db_list(db, "SELECT id FROM runs WHERE workspace = $1 AND lane IS NOT NULL",
		       VALUES(TEXT(id)), ids, err);
}

int workspace_lock_take(struct db *db, const char *id, const char *run, struct error *err)
{
	return db_run_lazily(db,
			     "UPDATE workspaces SET turn = $2 WHERE id = $1"
			     " AND (turn = $2 OR turn IS NULL AND $2 = (" NEXT_IN_LINE "))",
			     VALUES(TEXT(id), TEXT(run)), err);
}

int workspace_lock_release(struct db *db, const char *id, const char *run, struct error *err)
{
	auto_list struct list next = { 0 };

	if (db_run(db, "UPDATE workspaces SET turn = NULLIF(turn, $2), used_ms = $3 WHERE id = $1",
		   VALUES(TEXT(id), TEXT(run), NUMBER(now_ms())), err) < 0 ||
	    db_list(db, NEXT_IN_LINE, VALUES(TEXT(id)), &next, err) < 0)
		return -1;
	return next.len ? work_wake(db, next.items[0], err) : 0;
}

void workspace_release(struct workspace *workspace)
{
	free(workspace->id);
	free(workspace->owner);
	free(workspace->repo_name);
	free(workspace->repo);
	free(workspace->commit);
	free(workspace->config);
	free(workspace->runner);
	*workspace = (struct workspace){ 0 };
}
