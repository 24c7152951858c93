/* The runners on Actions that have called the service. migrations/ describes the columns. */
#pragma once

#include "store/db.h"

/* In the last three, it may have started its `job`. */
enum runner_phase {
	RUNNER_IDLE,
	RUNNER_OFFERED,
	RUNNER_DISMISSED,
	RUNNER_BUSY,
	RUNNER_CANCELLING,
	RUNNER_ABANDONED,
};

struct live_runner {
	char *id, *digest, *token_id, *first_run, *account;
	int64_t repo_id;
	char *repo;
	int64_t github_run;
	char *html_url, *kind;
	int64_t created_ms;
	enum runner_phase phase;
	int64_t since_ms;
	char *job, *commit, *workspace;
};

#define auto_live_runner auto_with(runner_release)

/* Returns 1, or 0 if its run has had a runner, or its token or credential has been used. */
int runner_insert(struct db *db, const struct live_runner *runner, struct error *err);

/* Each returns 1, or 0 if there is no such runner. */
int runner_load(struct db *db, const char *id, struct live_runner *runner, struct error *err);
int runner_load_by_digest(struct db *db, const char *digest, struct live_runner *runner,
			  struct error *err);
int runner_load_by_job(struct db *db, const char *job, struct live_runner *runner,
		       struct error *err);

/*
 * An idle one of the repository and kind that `wanted` has, made after its `created_ms`. One that
 * has its workspace comes first, then one that has its commit.
 */
int runner_load_idle(struct db *db, const struct live_runner *wanted, struct live_runner *runner,
		     struct error *err);

/* The account's longest idle, if it has `most` or more that have not been told to leave. */
int runner_load_surplus(struct db *db, const char *account, int64_t most,
			struct live_runner *runner, struct error *err);

/* Returns 1 if a runner that may be shared has been given that commit. */
int runner_has_shared(struct db *db, int64_t repo_id, const char *commit, struct error *err);

/* Both return 1, or 0 if its phase or its job has changed since it was loaded. */
int runner_move(struct db *db, struct live_runner *runner, enum runner_phase phase,
		struct error *err);
int runner_offer(struct db *db, const struct live_runner *runner, const struct live_runner *wanted,
		 struct error *err);

/* Sets the minutes of its first run. */
int runner_bill(struct db *db, const struct live_runner *runner, int64_t minutes,
		struct error *err);

/* Returns 1, or 0 if its first run or its latest is not done, and so still needs it. */
int runner_delete(struct db *db, const struct live_runner *runner, struct error *err);

void runner_release(struct live_runner *runner);
