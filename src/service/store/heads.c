#include "store/heads.h"

#include "base/clock.h"

int head_record(struct db *db, int64_t repo_id, int64_t pull, const char *commit,
		const struct pull_head *head, struct error *err)
{
	return db_write(
		db,
		"INSERT INTO heads VALUES ($1, $2, $3, $4, $5, $6)"
		" ON CONFLICT (repo_id, pull, commit_id) DO UPDATE SET trusted = heads.trusted | $4,"
		" received_ms = CASE WHEN $5 >= heads.event_ms THEN $6 ELSE heads.received_ms END,"
		" event_ms = CASE WHEN $5 >= heads.event_ms THEN $5 ELSE heads.event_ms END",
		VALUES(NUMBER(repo_id), NUMBER(pull), TEXT(commit), NUMBER(head->trusted),
		       NUMBER(head->event_ms), NUMBER(head->received_ms)),
		err);
}

int head_load(struct db *db, int64_t repo_id, int64_t pull, const char *commit,
	      struct pull_head *head, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(
		db,
		"SELECT trusted, event_ms, received_ms, NOT EXISTS (SELECT 1 FROM heads AS other"
		" WHERE other.repo_id = $1 AND other.pull = $2 AND other.commit_id <> $3"
		" AND (other.event_ms, other.received_ms) >= (heads.event_ms, heads.received_ms))"
		" FROM heads WHERE repo_id = $1 AND pull = $2 AND commit_id = $3",
		VALUES(NUMBER(repo_id), NUMBER(pull), TEXT(commit)), &rows, err);

	*head = (struct pull_head){ 0 };
	if (found > 0)
		*head = (struct pull_head){
			.trusted = rows_number(&rows, 0),
			.event_ms = rows_number(&rows, 1),
			.received_ms = rows_number(&rows, 2),
			.latest = rows_number(&rows, 3),
		};
	return found;
}

int head_approve(struct db *db, int64_t repo_id, int64_t pull, const char *commit,
		 struct error *err)
{
	return db_write(db,
			"INSERT INTO heads VALUES ($1, $2, $3, 1, 0, $4)"
			" ON CONFLICT (repo_id, pull, commit_id) DO UPDATE SET trusted = 1",
			VALUES(NUMBER(repo_id), NUMBER(pull), TEXT(commit), NUMBER(now_ms())), err);
}
