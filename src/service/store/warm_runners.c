#include "store/warm_runners.h"

#include "base/clock.h"

#define SELECT_RUNNER "SELECT * FROM runners WHERE "

int warm_runner_insert(struct db *db, const struct warm_runner *runner, struct error *err)
{
	return db_run(
		db,
		"INSERT INTO runners VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12,"
		" $11, $4, $13, $14) ON CONFLICT DO NOTHING",
		VALUES(TEXT(runner->id), TEXT(runner->digest), TEXT(runner->token_id),
		       TEXT(runner->first_run), TEXT(runner->account), NUMBER(runner->repo_id),
		       TEXT(runner->repo), NUMBER(runner->github_run), TEXT(runner->html_url),
		       TEXT(runner->kind), NUMBER(now_ms()), NUMBER(WARM_RUNNER_BUSY),
		       TEXT(runner->commit), TEXT(runner->workspace)),
		err);
}

static int load(struct db *db, const char *sql, const struct value *values,
		struct warm_runner *runner, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, sql, values, &rows, err);

	if (found > 0)
		*runner = (struct warm_runner){
			.id = rows_copy(&rows, 0),
			.digest = rows_copy(&rows, 1),
			.token_id = rows_copy(&rows, 2),
			.first_run = rows_copy(&rows, 3),
			.account = rows_copy(&rows, 4),
			.repo_id = rows_number(&rows, 5),
			.repo = rows_copy(&rows, 6),
			.github_run = rows_number(&rows, 7),
			.html_url = rows_copy(&rows, 8),
			.kind = rows_copy(&rows, 9),
			.created_ms = rows_number(&rows, 10),
			.phase = (enum warm_runner_phase)rows_number(&rows, 11),
			.since_ms = rows_number(&rows, 12),
			.job = rows_copy(&rows, 13),
			.commit = rows_copy(&rows, 14),
			.workspace = rows_copy(&rows, 15),
		};
	return found;
}

int warm_runner_load(struct db *db, const char *id, struct warm_runner *runner, struct error *err)
{
	return load(db, SELECT_RUNNER "id = $1", VALUES(TEXT(id)), runner, err);
}

int warm_runner_load_by_digest(struct db *db, const char *digest, struct warm_runner *runner,
			       struct error *err)
{
	return load(db, SELECT_RUNNER "digest = $1", VALUES(TEXT(digest)), runner, err);
}

/* A runner that never took the job still has its id, so this picks the newest. */
int warm_runner_load_by_job(struct db *db, const char *job, struct warm_runner *runner,
			    struct error *err)
{
	return load(db, SELECT_RUNNER "job = $1 ORDER BY created_ms DESC LIMIT 1",
		    VALUES(TEXT(job)), runner, err);
}

int warm_runner_load_by_first_run(struct db *db, const char *run, struct warm_runner *runner,
				  struct error *err)
{
	return load(db, SELECT_RUNNER "first_run = $1", VALUES(TEXT(run)), runner, err);
}

int warm_runner_load_idle(struct db *db, const struct warm_runner *wanted,
			  struct warm_runner *runner, struct error *err)
{
	return load(
		db,
		SELECT_RUNNER "repo_id = $1 AND kind = $2 AND phase = $3 AND created_ms > $4"
			      " ORDER BY CASE WHEN workspace = $5 THEN 0 WHEN commit_id = $6 THEN 1"
			      " ELSE 2 END, since_ms DESC LIMIT 1",
		VALUES(NUMBER(wanted->repo_id), TEXT(wanted->kind), NUMBER(WARM_RUNNER_IDLE),
		       NUMBER(wanted->created_ms), TEXT(wanted->workspace), TEXT(wanted->commit)),
		runner, err);
}

int warm_runner_load_surplus(struct db *db, const char *account, int64_t most,
			     struct warm_runner *runner, struct error *err)
{
	return load(db,
		    SELECT_RUNNER "account = $1 AND phase = $2 AND (SELECT COUNT(*) FROM runners"
				  " WHERE account = $1 AND phase NOT IN ($3, $4)) >= $5"
				  " ORDER BY since_ms LIMIT 1",
		    VALUES(TEXT(account), NUMBER(WARM_RUNNER_IDLE), NUMBER(WARM_RUNNER_DISMISSED),
			   NUMBER(WARM_RUNNER_ABANDONED), NUMBER(most)),
		    runner, err);
}

int warm_runner_has_shared(struct db *db, int64_t repo_id, const char *commit, struct error *err)
{
	return db_has_row(
		db,
		"SELECT 1 FROM runners WHERE repo_id = $1 AND commit_id = $2 AND kind IS NOT NULL",
		VALUES(NUMBER(repo_id), TEXT(commit)), err);
}

int warm_runner_move(struct db *db, struct warm_runner *runner, enum warm_runner_phase phase,
		     struct error *err)
{
	int64_t now = now_ms();
	int moved = db_run(db,
			   "UPDATE runners SET phase = $4, since_ms = $5"
			   " WHERE id = $1 AND phase = $2 AND job = $3",
			   VALUES(TEXT(runner->id), NUMBER(runner->phase), TEXT(runner->job),
				  NUMBER(phase), NUMBER(now)),
			   err);

	if (moved > 0) {
		runner->phase = phase;
		runner->since_ms = now;
	}
	return moved;
}

int warm_runner_offer(struct db *db, const struct warm_runner *runner,
		      const struct warm_runner *wanted, struct error *err)
{
	return db_run(db,
		      "UPDATE runners SET phase = $3, since_ms = $4, job = $5, commit_id = $6,"
		      " workspace = COALESCE($7, workspace) WHERE id = $1 AND phase = $2",
		      VALUES(TEXT(runner->id), NUMBER(WARM_RUNNER_IDLE),
			     NUMBER(WARM_RUNNER_OFFERED), NUMBER(now_ms()), TEXT(wanted->job),
			     TEXT(wanted->commit), TEXT(wanted->workspace)),
		      err);
}

int warm_runner_delete(struct db *db, const struct warm_runner *runner, struct error *err)
{
	return db_run(db,
		      "DELETE FROM runners WHERE id = $1 AND NOT EXISTS"
		      " (SELECT 1 FROM runs WHERE runs.id IN ($2, $3) AND lane IS NOT NULL)",
		      VALUES(TEXT(runner->id), TEXT(runner->first_run), TEXT(runner->job)), err);
}

bool warm_runner_is_leaving(const struct warm_runner *runner)
{
	return runner->phase == WARM_RUNNER_DISMISSED || runner->phase == WARM_RUNNER_ABANDONED;
}

void warm_runner_release(struct warm_runner *runner)
{
	char *texts[] = { runner->id,      runner->digest, runner->token_id, runner->first_run,
			  runner->account, runner->repo,   runner->html_url, runner->kind,
			  runner->job,     runner->commit, runner->workspace };

	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
	*runner = (struct warm_runner){ 0 };
}
