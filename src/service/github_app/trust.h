/* Whose code may run. Trust belongs to one commit of one pull request, and never to the next. */
#pragma once

#include "github_app/delivery_context.h"

/* Each of these returns 1 or 0. */

/* A writer, or a bot that the default branch names. */
int trust_user(const struct delivery_context *context, const char *login, struct error *err);

/* Only a person with write access can command, approve or press a button. */
int trust_sender_commands(const struct delivery_context *context, struct error *err);

/* The commit that an `opened` or `synchronize` delivery brings. Records the answer. */
int trust_pushed_commit(const struct delivery_context *context, struct error *err);

/* The pull request's head, however it got there. */
int trust_head(const struct delivery_context *context, struct error *err);

/* Whether a comment made at `comment_ms` was surely about the head, and no earlier commit. */
int trust_head_was_seen(const struct delivery_context *context, int64_t comment_ms,
			struct error *err);

/* Records that a writer has vouched for the head. */
int trust_approve(const struct delivery_context *context, struct error *err);

/* Records that the head was pointed out in answer to a comment, so that the next can approve it. */
int trust_note_shown(const struct delivery_context *context, int64_t comment_ms, struct error *err);
