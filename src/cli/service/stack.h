/* The parts that a service stands on, put together and taken apart in the right order. */
#pragma once

#include "cli/service/keeper.h"
#include "runs/service.h"

/* All zeros is an empty one. */
struct stack {
	struct config config;
	struct keeper keeper;
	struct db *db;
	struct github *github;
	struct fleet *fleet;
	struct service *service;
};

#define auto_stack auto_with(stack_release)

/* For one run from the CLI: a store in memory, and the App or else a personal token. */
int stack_build_standalone(struct stack *stack, bool with_runner, struct error *err);

/* The same for runs that have no source. */
int stack_build_without_github(struct stack *stack, struct error *err);

/* The same for a directory that is to go to E2B, which takes neither GitHub nor a runner. */
int stack_build_for_e2b(struct stack *stack, const char *dir, struct error *err);

/* The personal token in the environment, or NULL. */
const char *personal_token(void);

/* Logs only errors, unless the environment asks for more. */
void stack_be_quiet(struct stack *stack);

/* The one in PostgreSQL if `database_url` is set, else the one in `data_dir`. */
int open_configured_store(const struct config *config, struct db **db, struct error *err);

/* For a data directory that has been claimed. `token`, if not NULL, serves if there is no App. */
int stack_build_service(struct stack *stack, const char *token, struct error *err);

void stack_release(struct stack *stack);
