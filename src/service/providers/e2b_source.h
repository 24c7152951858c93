/* A job's commit, fetched by the runner here, so that no token ever goes to E2B. */
#pragma once

#include "providers/fleet.h"
#include "providers/provider.h"

/* Fills `archive` with a tar of what the job expects in SANDBOX_SOURCE. */
int e2b_pack_source(struct fleet *fleet, const struct provider_run *run, struct buf *archive,
		    struct error *err);
