/* The engine takes runs from a request to a stored result, whatever happens to the process. */
#pragma once

#include "job/request.h"
#include "providers/fleet.h"
#include "providers/provider.h"
#include "runs/meter.h"
#include "runs/pool.h"
#include "runs/preview_link.h"
#include "store/runs.h"
#include "store/tokens.h"

#define RUN_WORK "run"

struct engine {
	const struct config *config;
	struct db *db;
	struct github *github;   /* NULL if there is none */
	struct actions *actions; /* the `actions` provider, if there is one */
	struct pool *pool;
	struct replica *replica; /* NULL unless the store is shared */
	struct provider_host host;
	struct provider_host patient_host; /* for threads that can sit out an outage of the store */
	struct provider **providers;
	size_t provider_count;
	struct list plugins;     /* the names of the providers that are plug-ins */
	struct fleet *fleet;     /* NULL if there is no runner */
	struct buf callback_key; /* empty if callbacks are off */
	struct meter meter;

	struct preview_links preview_links; /* set by whoever serves them, before engine_start() */

	/* For engine_await(). */
	pthread_mutex_t lock;
	pthread_cond_t ended;
	uint64_t endings;
	bool stopped;
	_Atomic int64_t stop_deadline; /* 0 until engine_stop() */

	/* May be changed until engine_start(). */
	int64_t patience; /* how many failures in a row end a run that has not begun */
	/* Told of changes, from any thread. A NULL id means that anything may have changed. */
	void (*observer)(void *context, const char *id, bool done);
	void *observer_context;
};

struct submission {
	const char *id; /* from id_new("run_") */
	const char *owner;
	const struct request *request;
	const char *idempotency_key; /* may be NULL */

	/* Optional, for a caller that has looked these up. The request's `ref` is then a commit. */
	const struct repo *repo;
	const struct project *project;

	/* The caller tells nobody of the run until it is done, or store_sync() has returned. */
	bool unannounced;

	const struct token *asker; /* if set, the run needs approval */
};

/* Borrows all its arguments. `github` may be NULL, and so may `fleet`. */
struct engine *engine_new(const struct config *config, struct db *db, struct github *github,
			  struct fleet *fleet);

int engine_start(struct engine *engine, struct error *err);

/* Stores a new run, or finds the one that the idempotency key made before, and loads it. */
int engine_submit(struct engine *engine, const struct submission *submission, struct run *run,
		  struct error *err);

/* Asks a run to end. Does nothing to one that is done. */
int engine_cancel(struct engine *engine, const char *id, struct error *err);

/* Adds a row to the work table, to take its turn with the account of `repo`, which may be NULL. */
int engine_add_work(struct engine *engine, const char *kind, const char *subject, const char *repo,
		    const char *payload, int64_t wait_ms, struct error *err);

/* The same for each of `repos`, which are from repo_save(): its id is the subject. */
int engine_add_repo_work(struct engine *engine, const char *kind, const struct list *repos,
			 struct error *err);

/* Has the work about `subject` looked at now. */
int engine_wake(struct engine *engine, const char *subject, struct error *err);

/* Fails with "unknown_provider". */
int engine_provider(const struct engine *engine, const char *name, struct provider **provider,
		    struct error *err);

/* Loads the run once it is done, the engine stops, or `deadline` (monotonic) has come. */
int engine_await(struct engine *engine, const char *id, int64_t deadline, struct run *run,
		 struct error *err);

/* Tells whoever waits for `id`, on any replica, that it has changed or is `done`. */
void engine_announce(struct engine *engine, const char *id, bool done);

/* Fails if what is left with a runner, such as "workspaces", is out of another replica's reach. */
int engine_check_runner_shared(const struct engine *engine, const char *what, struct error *err);

/* Gives jobs that a restart would lose until `deadline` (monotonic) to end, then stops all work. */
void engine_stop(struct engine *engine, int64_t deadline);

void engine_free(struct engine *engine);
