/*
 * A pull request's own version of .github/ranproof.yml. It decides nothing until it is merged, but
 * it gets a check of its own, and a writer can have it run once.
 */
#pragma once

#include "github_app/launch.h"

struct proposal {
	struct project project;
	struct buf text;
};

#define auto_proposal auto_with(proposal_release)

/* Prepares the check that validates it, if the pull request changes it. */
int proposal_validate(struct launch *launch, const struct delivery_context *context,
		      struct error *err);

/* Prepares a run of its `pull_request` tasks. The launch borrows from `proposal`. */
int proposal_try(struct launch *launch, struct proposal *proposal,
		 const struct delivery_context *context, struct error *err);

void proposal_release(struct proposal *proposal);
