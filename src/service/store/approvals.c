#include "store/approvals.h"

#include "base/clock.h"
#include "base/text.h"
#include "store/runs.h"

int approval_insert(struct db *db, const struct approval *approval, struct error *err)
{
	return db_write(
		db,
		"INSERT INTO approvals (run_id, requester, repo, requested_ms, expires_ms) VALUES ($1, $2, $3, $4, $5)",
		VALUES(TEXT(approval->run_id), TEXT(approval->requester), TEXT(approval->repo),
		       NUMBER(approval->requested_ms), NUMBER(approval->expires_ms)),
		err);
}

int approval_load(struct db *db, const char *run_id, struct approval *approval, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(
		db,
		"SELECT requester, repo, requested_ms, expires_ms, decision, decider, decider_id, digest,"
		" subject, decided_ms FROM approvals WHERE run_id = $1",
		VALUES(TEXT(run_id)), &rows, err);

	if (found > 0)
		*approval = (struct approval){
			.run_id = xstrdup(run_id),
			.requester = rows_copy(&rows, 0),
			.repo = rows_copy(&rows, 1),
			.requested_ms = rows_number(&rows, 2),
			.expires_ms = rows_number(&rows, 3),
			.decision = rows_copy(&rows, 4),
			.decider = rows_copy(&rows, 5),
			.decider_id = rows_copy(&rows, 6),
			.digest = rows_copy(&rows, 7),
			.subject = rows_copy(&rows, 8),
			.decided_ms = rows_number(&rows, 9),
		};
	return found;
}

int approval_settle(struct db *db, const struct approval *approval, struct error *err)
{
	int changed = db_run(
		db,
		"UPDATE approvals SET decision = $2, decider = $3, decider_id = $4, digest = $5, subject = $6,"
		" decided_ms = $7 WHERE run_id = $1 AND decision IS NULL",
		VALUES(TEXT(approval->run_id), TEXT(approval->decision), TEXT(approval->decider),
		       TEXT(approval->decider_id), TEXT(approval->digest), TEXT(approval->subject),
		       NUMBER(now_ms())),
		err);

	if (changed <= 0 || !streq(approval->decision, "approved"))
		return changed;
	return db_run(db,
		      "UPDATE runs SET state = 'queued' WHERE id = $1 AND state = 'awaiting_approval'",
		      VALUES(TEXT(approval->run_id)), err) < 0
		       ? -1
		       : 1;
}

int approval_list(struct db *db, bool only_waiting, const char *before, int64_t most,
		  struct list *ids, struct error *err)
{
	const char *sql =
		only_waiting
			? "SELECT run_id FROM approvals WHERE decision IS NULL AND run_id < $1 ORDER BY run_id DESC LIMIT $2"
			: "SELECT run_id FROM approvals WHERE run_id < $1 ORDER BY run_id DESC LIMIT $2";

	return db_list(db, sql, VALUES(TEXT(before ? before : AFTER_ALL_RUNS), NUMBER(most)), ids,
		       err);
}

void approval_release(struct approval *approval)
{
	char *texts[] = { approval->run_id,   approval->requester, approval->repo,
			  approval->decision, approval->decider,   approval->decider_id,
			  approval->digest,   approval->subject };

	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
	*approval = (struct approval){ 0 };
}
