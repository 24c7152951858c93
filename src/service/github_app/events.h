/* What each kind of stored delivery leads to. */
#pragma once

#include "github_app/launch.h"

/* pull.c */
delivery_handler on_pull_request, on_merge_group;

/* button.c */
delivery_handler on_check_run, on_check_suite;

/* command.c */
delivery_handler on_comment;

/* installation.c */
delivery_handler on_installation, on_repositories_removed;

/* review.c. The first only asks for the second, which takes up a pull request's new suggestions. */
#define REVIEW_WORK "review"
/* The same, but also for a draft, and whatever the configuration says. */
#define ASKED_REVIEW_WORK "asked_review"
delivery_handler on_review_comment, verify_suggestions;

/* Has every suggestion on the pull request verified now. Call inside the scene's transaction. */
int review_again(struct delivery_context *context, struct error *err);

/* configuration.c. A pull request's own version of .github/ranproof.yml. */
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
