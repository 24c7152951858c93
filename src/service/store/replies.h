/* Review comments whose suggestions have been tried, and our reply to each. */
#pragma once

#include "store/db.h"

struct reply {
	int64_t repo_id, comment;
	int64_t pull, thread; /* a reply goes under the first comment of a thread */
	/* Of the suggestions that were tried; NULL if they are to be tried again. */
	char *digest;
	char *text, *posted; /* what it should say, and what it does */
	char *marker;        /* set once GitHub may have created it; hidden in its text */
	int64_t github_id;
};

#define auto_review_reply auto_with(reply_release)

/* Returns 1, or 0 if there is none. */
int reply_load(struct db *db, int64_t repo_id, int64_t comment, struct reply *reply,
	       struct error *err);

/*
 * Different workers call these, so each writes only its own members: the first those up to
 * `digest`, the second `text`, and the third those from `posted` on.
 */
int reply_record_suggestions(struct db *db, const struct reply *reply, struct error *err);
int reply_set_text(struct db *db, int64_t repo_id, int64_t comment, const char *text,
		   struct error *err);
int reply_note_posting(struct db *db, const struct reply *reply, struct error *err);

/* Makes the next verification try this comment's suggestions again. */
int reply_forget(struct db *db, int64_t repo_id, int64_t comment, struct error *err);

/* The same for every comment on a pull request. */
int reply_reset(struct db *db, int64_t repo_id, int64_t pull, struct error *err);

void reply_release(struct reply *reply);
