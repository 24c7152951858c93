/* A workspace's diff is against its commit, so that is where a fix that names one is tried. */
#pragma once

#include "job/request.h"
#include "store/db.h"

/*
 * Gives such a request the `repo` and `ref` that it leaves out, or fails with "invalid_request" if
 * there is no one answer. Call it once the caller is known to own the workspaces, and before
 * anything else judges the request's source.
 */
int fix_source_choose(struct db *db, struct request *request, struct error *err);
