#include "store/tokens.h"

#include <stdlib.h>

#include "base/clock.h"

int token_insert(struct db *db, const struct token *token, const char *digest, struct error *err)
{
	auto_free char *scopes = list_join(&token->scopes, " "),
		       *repos = list_join(&token->repos, " ");

	return db_write(
		db,
		"INSERT INTO tokens (id, name, digest, scopes, repos, created_ms) VALUES ($1, $2, $3, $4, $5, $6)",
		VALUES(TEXT(token->id), TEXT(token->name), TEXT(digest), TEXT(scopes), TEXT(repos),
		       NUMBER(now_ms())),
		err);
}

#define SELECT_TOKEN "SELECT id, name, scopes, repos, created_ms FROM tokens"

static void read_token(const struct rows *rows, struct token *token)
{
	*token = (struct token){ rows_copy(rows, 0), rows_copy(rows, 1),
				 .created_ms = rows_number(rows, 4) };
	list_split(&token->scopes, rows_text(rows, 2), " ");
	list_split(&token->repos, rows_text(rows, 3), " ");
}

static int load(struct db *db, const char *sql, const char *key, struct token *token,
		struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, sql, VALUES(TEXT(key)), &rows, err);

	if (found > 0)
		read_token(&rows, token);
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

int token_exists(struct db *db, const char *id, struct error *err)
{
	return db_has_row(db, "SELECT 1 FROM tokens WHERE id = $1", VALUES(TEXT(id)), err);
}

int tokens_load(struct db *db, struct tokens *tokens, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, SELECT_TOKEN " ORDER BY created_ms, id", NULL, &rows, err);

	for (; found > 0; found = rows_next(&rows, err))
		read_token(&rows, append(tokens->items, tokens->count));
	return found;
}

int token_delete(struct db *db, const char *id, struct error *err)
{
	return db_write(db, "DELETE FROM tokens WHERE id = $1", VALUES(TEXT(id)), err);
}

void token_release(struct token *token)
{
	free(token->id);
	free(token->name);
	list_release(&token->scopes);
	list_release(&token->repos);
	*token = (struct token){ 0 };
}

void tokens_release(struct tokens *tokens)
{
	for (size_t i = 0; i < tokens->count; i++)
		token_release(&tokens->items[i]);
	free(tokens->items);
	*tokens = (struct tokens){ 0 };
}
