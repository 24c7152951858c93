/* The commands of ranproof-service. Each returns its exit status, or -1. */
#pragma once

#include "cli/command.h"
#include "cli/invocation.h"
#include "cli/printer.h"
#include "cli/service/stack.h"

int serve_command(int argc, char **argv, struct error *err);
int setup_command(int argc, char **argv, struct error *err);
int docker_command(int argc, char **argv, struct error *err);
int doctor_command(int argc, char **argv, struct error *err);
int conform_command(int argc, char **argv, struct error *err);
int migrate_command(int argc, char **argv, struct error *err);
int mcp_command(int argc, char **argv, struct error *err);
int token_command(int argc, char **argv, struct error *err);
int config_command(int argc, char **argv, struct error *err);
int tunnel_command(int argc, char **argv, struct error *err);
int certify_command(int argc, char **argv, struct error *err);
int init_command(int argc, char **argv, struct error *err);
int approve_command(int argc, char **argv, struct error *err);
int workspace_command(int argc, char **argv, struct error *err);

/* backup.c */
int backup_command(int argc, char **argv, struct error *err);
int restore_command(int argc, char **argv, struct error *err);

/* remote.c: as a client of the service at RANPROOF_URL. */
int runs_command(int argc, char **argv, struct error *err);
int logs_command(int argc, char **argv, struct error *err);
int cancel_command(int argc, char **argv, struct error *err);
int run_remotely(struct invocation *invocation, struct error *err);

/* standalone.c: with a service of its own, for one run on a repository. */
int run_standalone(struct invocation *invocation, struct error *err);

/* Our store goes when we do, so what a run left, such as its branch, has to go first. */
void standalone_await_cleaning(const struct service *service, const char *id);

/* Starts the stack's service, sees one run through to its cleaning, and stops the service. */
int standalone_run(struct stack *stack, const struct request *request, struct printer *printer,
		   json_t **run, struct error *err);
