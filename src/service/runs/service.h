/* The service takes runs from a request to a stored result, whatever happens to the process. */
#pragma once

#include "job/request.h"
#include "providers/fleet.h"
#include "providers/provider.h"
#include "queue/meter.h"
#include "queue/workers.h"
#include "runs/preview_url.h"
#include "store/runs.h"
#include "store/tokens.h"

#define RUN_WORK "run"

struct service {
	const struct config *config;
	struct db *db;
	struct github *github;   /* NULL if there is none */
	struct actions *actions; /* the `actions` provider, if there is one */
	struct workers *workers;
	struct replica *replica; /* NULL unless the store is shared */
	struct provider_host host;
	struct provider_host patient_host; /* for threads that can sit out an outage of the store */
	struct provider **providers;
	size_t provider_count;
	struct list plugins;     /* the names of the providers that are plug-ins */
	struct fleet *fleet;     /* NULL if there is no runner */
	struct buf callback_key; /* empty if callbacks are off */
	struct meter meter;

	struct preview_urls preview_urls; /* set by whoever serves them, before service_start() */

	/* For run_await(). */
	pthread_mutex_t lock;
	pthread_cond_t ended;
	uint64_t endings;
	bool stopped;
	_Atomic int64_t stop_deadline; /* 0 until service_stop() */

	/* May be changed until service_start(). */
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
struct service *service_new(const struct config *config, struct db *db, struct github *github,
			    struct fleet *fleet);

int service_start(struct service *service, struct error *err);

/* Stores a new run, or finds the one that the idempotency key made before, and loads it. */
int run_submit(struct service *service, const struct submission *submission, struct run *run,
	       struct error *err);

/* Asks a run to end. Does nothing to one that is done. */
int run_cancel(struct service *service, const char *id, struct error *err);

/* Adds a row to the work table, to take its turn with the account of `repo`, which may be NULL. */
int service_add_work(struct service *service, const char *kind, const char *subject,
		     const char *repo, const char *payload, int64_t wait_ms, struct error *err);

/* The same for each of `repos`, which are from repo_save(): its id is the subject. */
int service_add_repo_work(struct service *service, const char *kind, const struct list *repos,
			  struct error *err);

/* Has the work about `subject` looked at now. */
int service_wake(struct service *service, const char *subject, struct error *err);

/* Fails with "unknown_provider". */
int service_provider(const struct service *service, const char *name, struct provider **provider,
		     struct error *err);

/* Loads the run once it is done, the service stops, or `deadline` (monotonic) has come. */
int run_await(struct service *service, const char *id, int64_t deadline, struct run *run,
	      struct error *err);

/* Tells whoever waits for `id`, on any replica, that it has changed or is `done`. */
void service_announce(struct service *service, const char *id, bool done);

/* Fails if what is left with a runner, such as "workspaces", is out of another replica's reach. */
int service_check_runner_shared(const struct service *service, const char *what, struct error *err);

/* Gives jobs that a restart would lose until `deadline` (monotonic) to end, then stops all work. */
void service_stop(struct service *service, int64_t deadline);

void service_free(struct service *service);
