/* The commits that pull requests have been at, and whether each may run. */
#pragma once

#include "store/db.h"

struct pull_head {
	bool trusted;
	int64_t event_ms;    /* when it arrived, by GitHub's clock */
	int64_t received_ms; /* when we heard of it, by ours */
	bool latest;         /* no other commit has arrived since; not written */
};

/*
 * Records a push. If the commit was pushed before, this keeps the later times, and it stays trusted
 * if it ever was.
 */
int head_record(struct db *db, int64_t repo_id, int64_t pull, const char *commit,
		const struct pull_head *head, struct error *err);

/* Returns 1, or 0 if we never saw it arrive. */
int head_load(struct db *db, int64_t repo_id, int64_t pull, const char *commit,
	      struct pull_head *head, struct error *err);

/* Trusts a commit, without recording a push of it. */
int head_approve(struct db *db, int64_t repo_id, int64_t pull, const char *commit,
		 struct error *err);
