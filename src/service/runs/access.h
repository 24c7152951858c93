/* API tokens, and what each may do. */
#pragma once

#include "store/runs.h"
#include "store/tokens.h"
#include "store/workspaces.h"

/* Checks and stores `token`, gives it an id, and returns its secret, which the caller frees. */
int access_create_token(struct db *db, struct token *token, char **secret, struct error *err);

/* Whether anything in `text` has the form of a token's secret. */
bool access_mentions_token(const char *text);

/* Fails with "unauthorized". */
int access_authenticate(struct db *db, const char *secret, struct token *token, struct error *err);

bool access_is_admin(const struct token *token);

bool access_may_exec(const struct token *token);

/* These fail with "forbidden", or for a workspace that is not the token's, "not_found". */
int access_check_repo(const struct token *token, const char *repo, struct error *err);
int access_check_tasks(const struct token *token, struct error *err);
int access_load_workspace(struct db *db, const struct token *token, const char *id,
			  struct workspace *workspace, struct error *err);

/* With a NULL `repo`, whether it may approve anything. */
bool access_may_approve(const struct token *token, const char *repo);

/*
 * A run exists only to its owner and to admins, and to an approver while it waits or if that
 * approver decided it. To any other token it is "not_found".
 */
int access_load_run(struct db *db, const struct token *token, const char *id, struct run *run,
		    struct error *err);

/* The same, but for its owner and admins only. */
int access_load_own_run(struct db *db, const struct token *token, const char *id, struct run *run,
			struct error *err);
