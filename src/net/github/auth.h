/* Credentials: the App's own, and installation tokens narrowed to one repository. */
#pragma once

#include "github/call.h"

enum access {
	ACCESS_FULL,      /* whatever the installation grants */
	ACCESS_READ_CODE, /* for a fetch; the only kind that leaves this process */
	ACCESS_LIST,      /* the names of all of an installation's repositories */
};

/* Calls a route that takes the App's own credential. `path` follows the API's base. */
int auth_call_as_app(struct github *github, const char *method, const char *path,
		     const json_t *body, json_t **json, struct error *err);

/* Reads a page of a list in the same way, and replaces *url with the next page's, or NULL. */
int auth_page_as_app(struct github *github, char **url, json_t **page, struct error *err);

/* A token with at least a few minutes left, which the caller frees. */
int auth_token(const struct repo *repo, enum access access, char **token, struct error *err);

/* Fails with "missing_permission" unless the App has each of `wanted`, such as "checks:write". */
int auth_require(const struct repo *repo, const char *wanted, struct error *err);

/*
 * Notes that GitHub refused `token`. Returns how long to wait before trying again, or 0 if a retry
 * cannot help.
 */
int64_t auth_refused(struct github *github, const char *token);

void auth_forget(struct github *github, int64_t installation);
void auth_forget_all(struct github *github);
