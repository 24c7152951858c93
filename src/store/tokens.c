#include "store/tokens.h"

#include <stdlib.h>

#include "base/clock.h"

int token_insert(struct db *db, const struct token *token, const char *digest, struct error *err)
{
	auto_free char *scopes = list_join(&token->scopes, " "),
		       *repos = list_join(&token->repos, " ");

	return db_run(db,
		      "INSERT INTO tokens (id, name, digest, scopes, repos, created_ms) VALUES ($1, $2, $3, $4, $5, $6)",
		      VALUES(TEXT(token->id), TEXT(token->name), TEXT(digest), TEXT(scopes),
			     TEXT(repos), NUMBER(now_ms())),
		      err) < 0
		       ? -1
		       : 0;
}

#define SELECT_TOKEN "SELECT id, name, scopes, repos FROM tokens"

static int load(struct db *db, const char *sql, const char *key, struct token *token,
		struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, sql, VALUES(TEXT(key)), &rows, err);

	if (found > 0) {
		*token = (struct token){ rows_copy(&rows, 0), rows_copy(&rows, 1) };
		list_split(&token->scopes, rows_text(&rows, 2), " ");
		list_split(&token->repos, rows_text(&rows, 3), " ");
	}
	return found;
}

int token_load(struct db *db, const char *digest, struct token *token, struct error *err)
{
	return load(db, SELECT_TOKEN " WHERE digest = $1", digest, token, err);
}

int token_load_by_id(struct db *db, const char *id, struct token *token, struct error *err)
{
	return load(db, SELECT_TOKEN " WHERE id = $1", id, token, err);
}

void token_release(struct token *token)
{
	free(token->id);
	free(token->name);
	list_release(&token->scopes);
	list_release(&token->repos);
	*token = (struct token){ 0 };
}
