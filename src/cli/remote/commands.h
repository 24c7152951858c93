/* The commands that are clients of the service at RANPROOF_URL. */
#pragma once

#include "cli/command.h"
#include "cli/invocation.h"

int runs_command(int argc, char **argv, struct error *err);
int logs_command(int argc, char **argv, struct error *err);
int cancel_command(int argc, char **argv, struct error *err);
int approve_command(int argc, char **argv, struct error *err);
int workspace_command(int argc, char **argv, struct error *err);

/* `ranproof run` and `ranproof verify`. Returns the exit status, or -1. */
int run_remotely(struct invocation *invocation, struct error *err);
