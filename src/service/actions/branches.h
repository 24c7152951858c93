/* Deleting the branches that commit mode pushes. */
#pragma once

#include "github/github.h"

/* Deletes the branch of the run `id`. Succeeds if it is gone already. */
int actions_delete_branch(const struct repo *repo, const char *id, struct error *err);

/* Deletes branches that runs have left in `repo`, whichever service or CLI they belonged to. */
int actions_sweep(const struct repo *repo, struct error *err);
