/* Check runs in the store. migrations/ describes the columns. */
#pragma once

#include "base/list.h"
#include "store/db.h"

struct check {
	char *id;
	int64_t repo_id;
	char *repo;
	int64_t pull;
	char *head;
	int64_t event_ms;
	char *notice;
	bool asked;
	int64_t github_id;
};

#define auto_check auto_with(check_release)

int check_insert(struct db *db, const struct check *check, struct error *err);

/* Returns 1, or 0 if there is none. */
int check_load(struct db *db, const char *id, struct check *check, struct error *err);

/* Writes `asked` and `github_id`. */
int check_update(struct db *db, const struct check *check, struct error *err);

/* Adds the ids of a pull request's checks whose runs are still going. */
int check_list_running(struct db *db, int64_t repo_id, int64_t pull, struct list *ids,
		       struct error *err);

void check_release(struct check *check);
