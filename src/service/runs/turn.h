/* A run as one worker has it, for one step of its life. See engine/advance.h. */
#pragma once

#include "runs/engine.h"
#include "store/workspaces.h"

struct turn {
	struct provider_run provider_run; /* first, so that save() can find the rest */
	struct engine *engine;
	const struct work *work;
	struct transaction *opening; /* see advance_new_run() */
	struct provider *provider;
	struct run run;
	struct buf job_text;
	struct job job;
	struct repo repo;
	struct workspace workspace; /* loaded only to start the job */
};

#define auto_turn auto_with(turn_release)

/* Fills in a turn that has its `engine` and `work`. Returns 1, or 0 if the run no longer exists. */
int turn_load(struct turn *turn, struct error *err);

/* Fills in `job` and `repo`, for a run that has been given its `job_text` since. */
int turn_open_job(struct turn *turn, struct error *err);

/* Begins a transaction, unless the run has passed to another worker. */
int turn_begin(struct turn *turn, struct transaction *transaction, enum durability durability,
	       struct error *err);

/* Copies what the provider changed into the run. Returns false if that is nothing. */
bool turn_take_changes(struct turn *turn);

/* The same, and then stores and announces any change. */
int turn_store(struct turn *turn, enum durability durability, struct error *err);

void turn_release(struct turn *turn);
