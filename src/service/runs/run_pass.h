/* A run as one worker has it, for one step of its life. See runs/advance.h. */
#pragma once

#include "runs/service.h"
#include "store/workspaces.h"

struct run_pass {
	struct provider_run provider_run; /* first, so that save() can find the rest */
	struct service *service;
	const struct work *work;
	struct transaction *opening; /* see advance_new_run() */
	struct provider *provider;
	struct run run;
	struct buf job_text;
	struct job job;
	struct repo repo;
	struct workspace workspace; /* loaded only to start the job */
};

#define auto_run_pass auto_with(run_pass_release)

/* Fills in a turn that has its `service` and `work`. Returns 1, or 0 if the run no longer exists.
 */
int run_pass_load(struct run_pass *pass, struct error *err);

/* Fills in `job` and `repo`, for a run that has been given its `job_text` since. */
int run_pass_open_job(struct run_pass *pass, struct error *err);

/* Begins a transaction, unless the run has passed to another worker. */
int run_pass_begin(struct run_pass *pass, struct transaction *transaction,
		   enum durability durability, struct error *err);

/* Copies what the provider changed into the run. Returns false if that is nothing. */
bool run_pass_take_changes(struct run_pass *pass);

/* Writes the run, with any minutes that the provider changed, in the caller's transaction. */
int run_pass_write(const struct run_pass *pass, struct error *err);

/* Takes the provider's changes, and stores and announces them if there are any. */
int run_pass_store(struct run_pass *pass, enum durability durability, struct error *err);

void run_pass_release(struct run_pass *pass);
