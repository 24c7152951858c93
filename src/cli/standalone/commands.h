/* The commands that start a service of their own, inside this process, and stop it again. */
#pragma once

#include "cli/command.h"
#include "cli/invocation.h"

int conform_command(int argc, char **argv, struct error *err);
int mcp_command(int argc, char **argv, struct error *err);

/*
 * `ranproof run` and `ranproof verify`, on a repository or on E2B. Returns the exit status, or -1.
 */
int run_standalone(struct invocation *invocation, struct error *err);
