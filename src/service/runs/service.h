/*
 * The parts that runs, workspaces, the GitHub App and the API share. It owns none of them and knows
 * none of its users: cli/stack builds the parts, fills this in, and takes them apart again. Code
 * that needs only one or two of them takes just those.
 */
#pragma once

#include "job/request.h"
#include "providers/fleet.h"
#include "queue/meter.h"
#include "queue/notifier.h"
#include "runs/preview_url.h"
#include "runs/provider_set.h"
#include "store/runs.h"
#include "store/tokens.h"

struct service {
	const struct config *config;
	struct db *db;
	struct github *github; /* NULL if there is none */
	struct fleet *fleet;   /* NULL if there is no runner */
	struct workers *workers;
	struct notifier *notifier;
	struct meter *meter;
	const struct provider_set *providers;
	const struct buf *callback_key;    /* empty if callbacks are off */
	struct preview_urls *preview_urls; /* filled in by the server, if there is one */
	int64_t max_failures;              /* how many in a row end a run that has not begun */
};

/*
 * Adds a row to the work table, due in `wait_ms`. Accounts take turns at the workers, and this row
 * counts for the account of `repo`, which may be NULL.
 */
int service_add_work(struct service *service, const char *kind, const char *subject,
		     const char *repo, const char *payload, int64_t wait_ms, struct error *err);

/*
 * Adds a row for each of `repos`, which are from repo_save(). Its subject is the repository's id.
 */
int service_add_repo_work(struct service *service, const char *kind, const struct list *repos,
			  struct error *err);

/* Makes all work about `subject` due now. */
int service_wake(struct service *service, const char *subject, struct error *err);

/*
 * Fails if what stays on a runner, such as "workspaces", would be out of another replica's reach.
 */
int service_check_runner_shared(const struct service *service, const char *what, struct error *err);
