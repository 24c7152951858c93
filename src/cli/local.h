/* A run on a directory of this machine, with no service, store or network library. */
#pragma once

#include "cli/invocation.h"

/* Returns the exit status, or -1. */
int run_locally(struct invocation *invocation, struct error *err);

/* A command gets a copy of all that is in its directory, so this refuses those that hold keys. */
int check_project_dir(const char *dir, struct error *err);

/* Likewise refuses one that holds a key which the configuration names. */
int check_holds_no_key(const char *dir, const struct config *config, struct error *err);
