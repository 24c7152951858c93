/* Which jobs may follow one another on a warm runner. */
#pragma once

#include "github/github.h"
#include "store/db.h"
#include "wire/job.h"

/*
 * Sets *kind, which the caller frees. Jobs of one repository may share a runner if their kinds are
 * equal. It is left NULL for a commit that may be an outside contributor's: one that is neither the
 * tip of one of the repository's own branches nor in the history of its default branch.
 */
int sharing_kind(struct db *db, const struct repo *repo, const struct job *job, char **kind,
		 struct error *err);
