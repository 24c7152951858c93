/* API tokens in the store, which holds only their digests. */
#pragma once

#include "base/list.h"
#include "store/db.h"

#define TOKEN_ID_PREFIX "tok_"

struct token {
	char *id, *name;
	struct list scopes, repos;
	int64_t created_ms;
};

struct tokens {
	struct token *items;
	size_t count;
};

#define auto_token auto_with(token_release)
#define auto_tokens auto_with(tokens_release)

int token_insert(struct db *db, const struct token *token, const char *digest, struct error *err);

/* Each returns 1, or 0 if there is no such token. */
int token_load(struct db *db, const char *digest, struct token *token, struct error *err);
int token_load_by_id(struct db *db, const char *id, struct token *token, struct error *err);
int token_exists(struct db *db, const char *id, struct error *err);

/* All of them, oldest first. */
int tokens_load(struct db *db, struct tokens *tokens, struct error *err);

int token_delete(struct db *db, const char *id, struct error *err);

void token_release(struct token *token);
void tokens_release(struct tokens *tokens);
