/* API tokens in the store, which holds only their digests. */
#pragma once

#include "base/list.h"
#include "store/db.h"

struct token {
	char *id, *name;
	struct list scopes, repos;
};

#define auto_token auto_with(token_release)

int token_insert(struct db *db, const struct token *token, const char *digest, struct error *err);

/* Each returns 1, or 0 if there is no such token. */
int token_load(struct db *db, const char *digest, struct token *token, struct error *err);
int token_load_by_id(struct db *db, const char *id, struct token *token, struct error *err);

void token_release(struct token *token);
