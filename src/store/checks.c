#include "store/checks.h"

#include <stdlib.h>

#include "base/clock.h"

int check_insert(struct db *db, const struct check *check, struct error *err)
{
	return db_run(db,
		      "INSERT INTO checks (id, repo_id, repo, pull, head, event_ms, notice, created_ms) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
		      VALUES(TEXT(check->id), NUMBER(check->repo_id), TEXT(check->repo),
			     NUMBER(check->pull), TEXT(check->head), NUMBER(check->event_ms),
			     TEXT(check->notice), NUMBER(now_ms())),
		      err) < 0
		       ? -1
		       : 0;
}

int check_load(struct db *db, const char *id, struct check *check, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(
		db,
		"SELECT repo_id, repo, pull, head, event_ms, notice, asked, github_id FROM checks WHERE id = $1",
		VALUES(TEXT(id)), &rows, err);

	if (found > 0)
		*check = (struct check){
			.id = xstrdup(id),
			.repo_id = rows_number(&rows, 0),
			.repo = rows_copy(&rows, 1),
			.pull = rows_number(&rows, 2),
			.head = rows_copy(&rows, 3),
			.event_ms = rows_number(&rows, 4),
			.notice = rows_copy(&rows, 5),
			.asked = rows_number(&rows, 6),
			.github_id = rows_number(&rows, 7),
		};
	return found;
}

int check_update(struct db *db, const struct check *check, struct error *err)
{
	return db_run(db, "UPDATE checks SET asked = $2, github_id = $3 WHERE id = $1",
		      VALUES(TEXT(check->id), NUMBER(check->asked), NUMBER(check->github_id)),
		      err) < 0
		       ? -1
		       : 0;
}

int check_list_running(struct db *db, int64_t repo_id, int64_t pull, struct list *ids,
		       struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found =
		db_query(db,
			 "SELECT id FROM checks JOIN runs USING (id)"
			 " WHERE repo_id = $1 AND pull = $2 AND state <> 'done' AND cancelled = 0",
			 VALUES(NUMBER(repo_id), NUMBER(pull)), &rows, err);

	for (; found > 0; found = rows_next(&rows, err))
		list_add(ids, rows_text(&rows, 0));
	return found;
}

void check_release(struct check *check)
{
	free(check->id);
	free(check->repo);
	free(check->head);
	free(check->notice);
	*check = (struct check){ 0 };
}
