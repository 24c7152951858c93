/* The runners on Actions that have called the service. migrations/ describes the columns. */
#pragma once

#include "store/db.h"

/* In the last three, it may have started its `job`. */
enum warm_runner_phase {
	WARM_RUNNER_IDLE,
	WARM_RUNNER_OFFERED,
	WARM_RUNNER_DISMISSED,
	WARM_RUNNER_BUSY,
	WARM_RUNNER_CANCELLING,
	WARM_RUNNER_ABANDONED,
};

struct warm_runner {
	char *id, *digest, *token_id, *first_run, *account;
	int64_t repo_id;
	char *repo;
	int64_t github_run;
	char *html_url, *kind;
	int64_t created_ms;
	enum warm_runner_phase phase;
	int64_t since_ms;
	char *job, *commit, *workspace;
};

#define auto_warm_runner auto_with(warm_runner_release)

/* Returns 1, or 0 if its run has had a runner, or its token or credential has been used. */
int warm_runner_insert(struct db *db, const struct warm_runner *runner, struct error *err);

/* Each returns 1, or 0 if there is no such runner. */
int warm_runner_load(struct db *db, const char *id, struct warm_runner *runner, struct error *err);
int warm_runner_load_by_digest(struct db *db, const char *digest, struct warm_runner *runner,
			       struct error *err);
int warm_runner_load_by_first_run(struct db *db, const char *run, struct warm_runner *runner,
				  struct error *err);
int warm_runner_load_by_job(struct db *db, const char *job, struct warm_runner *runner,
			    struct error *err);

/*
 * An idle one of the repository and kind that `wanted` has, made after its `created_ms`. One that
 * has its workspace comes first, then one that has its commit.
 */
int warm_runner_load_idle(struct db *db, const struct warm_runner *wanted,
			  struct warm_runner *runner, struct error *err);

/* The account's longest idle, if it has `most` or more that have not been told to leave. */
int warm_runner_load_surplus(struct db *db, const char *account, int64_t most,
			     struct warm_runner *runner, struct error *err);

/* Returns 1 if a runner that may be shared has been given that commit. */
int warm_runner_has_shared(struct db *db, int64_t repo_id, const char *commit, struct error *err);

/* Both return 1, or 0 if its phase or its job has changed since it was loaded. */
int warm_runner_move(struct db *db, struct warm_runner *runner, enum warm_runner_phase phase,
		     struct error *err);
int warm_runner_offer(struct db *db, const struct warm_runner *runner,
		      const struct warm_runner *wanted, struct error *err);

/* Returns 1, or 0 if its first run or its latest is not done, and so still needs it. */
int warm_runner_delete(struct db *db, const struct warm_runner *runner, struct error *err);

/* Whether it has been told to leave. */
bool warm_runner_is_leaving(const struct warm_runner *runner);

void warm_runner_release(struct warm_runner *runner);
