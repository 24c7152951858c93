/* Builds the parts of a service, connects them, and stops and frees them in the right order. */
#pragma once

#include "runs/host.h"
#include "stack/runner_monitor.h"

/* All zeros is an empty one. Load `config`, build it, and then leave it where it is. */
struct stack {
	struct config config;
	struct service service;  /* which points to the parts below, and to those that it names */
	struct actions *actions; /* that provider, or NULL if there is no GitHub */

	struct runner_monitor runner_monitor;
	struct notifier notifier;
	struct meter meter;
	struct run_host host;
	struct provider_set providers;
	struct list plugin_names;
	struct buf callback_key;
	struct preview_urls preview_urls;
};

#define auto_stack auto_with(stack_release)

/*
 * Builds a service on the configured store, whose data directory the caller has claimed. `token`,
 * if not NULL, is used for GitHub if no App is configured.
 */
int stack_build_service(struct stack *stack, const char *token, struct error *err);

/* What a temporary service needs besides its store, which is in memory. */
struct stack_needs {
	bool github; /* through the App, or else with a personal token */
	bool runner;
};

int stack_build_temporary(struct stack *stack, struct stack_needs needs, struct error *err);

/* Starts the workers. Add any other handlers of work, and the observer, before this. */
int stack_start(struct stack *stack, struct error *err);

/* Gives jobs that a restart would lose until `deadline` (monotonic) to end, then stops all work. */
void stack_stop(struct stack *stack, int64_t deadline);

void stack_release(struct stack *stack);

/* The personal token in the environment, or NULL. */
const char *personal_token(void);

/* Logs only errors from now on, unless the environment asks for more. */
void stack_be_quiet(struct stack *stack);

/* Opens the store in PostgreSQL if `database_url` is set, and otherwise the one in `data_dir`. */
int open_configured_store(const struct config *config, struct db **db, struct error *err);
