/* `ranproof token`, which works on the store itself and so needs no token. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/printer.h"
#include "operator/commands.h"
#include "operator/open_store.h"
#include "runs/access.h"

static int create(int argc, char **argv, struct error *err)
{
	auto_free char *file = NULL, *secret = NULL;
	auto_token struct token token = { 0 };
	auto_store struct db *db = NULL;
	const struct flag flags[] = {
		{ "name", FLAG_TEXT, &token.name },
		{ "scope", FLAG_LIST, &token.scopes },
		{ "repo", FLAG_LIST, &token.repos },
		{ "config", FLAG_TEXT, &file },
		{ NULL },
	};

	if (flags_parse(argc, argv, flags, NULL, err) < 0)
		return -1;
	if (!token.name || !token.scopes.len)
		return error_set(err, ERR_USAGE, "a token needs --name and at least one --scope");
	if (open_store(file, &db, err) < 0 || access_create_token(db, &token, &secret, err) < 0)
		return -1;
	puts(secret);
	return 0;
}

static void print_as_json(const struct tokens *tokens)
{
	auto_json json_t *all = json_pack("{s:[]}", "tokens");

	for (size_t i = 0; i < tokens->count; i++) {
		const struct token *token = &tokens->items[i];
		json_t *json = json_object();

		json_put_text(json, "id", token->id);
		json_put_text(json, "name", token->name);
		json_put(json, "scopes", json_from_list(&token->scopes));
		json_put(json, "repos", json_from_list(&token->repos));
		json_put(json, "created_at", json_from_time(token->created_ms));
		json_array_append_new(json_at(all, "tokens"), json);
	}
	print_json(all);
}

static void print_as_table(const struct tokens *tokens)
{
	static const char row[] = "%-32s  %-*s  %-19.19s  %-16s  %s\n";
	size_t width = strlen("NAME");

	for (size_t i = 0; i < tokens->count; i++)
		width = MAX(width, strlen(tokens->items[i].name));
	printf(row, "TOKEN", (int)width, "NAME", "CREATED (UTC)", "SCOPES", "REPOSITORIES");
	for (size_t i = 0; i < tokens->count; i++) {
		const struct token *token = &tokens->items[i];
		auto_free char *scopes = list_join(&token->scopes, ","),
			       *repos = list_join(&token->repos, ",");
		const char *unnamed = access_is_admin(token) ? "all" : "none";
		char time[TIMESTAMP_SIZE];

		printf(row, token->id, (int)width, token->name,
		       format_timestamp(token->created_ms, time), scopes,
		       repos[0] ? repos : unnamed);
	}
}

static int list(int argc, char **argv, struct error *err)
{
	auto_free char *file = NULL;
	bool json = false;
	const struct flag flags[] = { { "json", FLAG_SWITCH, &json },
				      { "config", FLAG_TEXT, &file },
				      { NULL } };
	auto_tokens struct tokens tokens = { 0 };
	auto_store struct db *db = NULL;

	if (flags_parse(argc, argv, flags, NULL, err) < 0 || open_store(file, &db, err) < 0 ||
	    tokens_load(db, &tokens, err) < 0)
		return -1;
	(json ? print_as_json : print_as_table)(&tokens);
	return 0;
}

/* Names need not be unique, so one stands for a token only if it is. */
static int choose(const struct tokens *tokens, const char *word, const struct token **chosen,
		  struct error *err)
{
	auto_list struct list names = { 0 }, namesakes = { 0 };
	auto_free char *hint = NULL;

	for (size_t i = 0; i < tokens->count; i++) {
		const struct token *token = &tokens->items[i];

		if (streq(token->id, word)) {
			*chosen = token;
			return 0;
		}
		if (streq(token->name, word)) {
			*chosen = token;
			list_add(&namesakes, token->id);
		}
		list_add_once(&names, token->name);
	}
	if (!*chosen) {
		hint = spelling_hint(word, &names);
		return error_set(err, ERR_NOT_FOUND, "there is no token '%s'; %s", word, hint);
	}
	hint = list_join(&namesakes, ", ");
	return namesakes.len == 1
		       ? 0
		       : error_set(err, ERR_USAGE, "%zu tokens are called '%s'; give one's id: %s",
				   namesakes.len, word, hint);
}

/* The secret itself is accepted too, since whoever finds a leaked one may know nothing else. */
static int identify(struct db *db, const char *word, struct token *token, struct error *err)
{
	auto_tokens struct tokens tokens = { 0 };
	const struct token *chosen = NULL;

	if (access_mentions_token(word)) {
		if (access_authenticate(db, word, token, err) == 0)
			return 0;
		return error_is(err, ERR_UNAUTHORIZED)
			       ? error_set(err, ERR_NOT_FOUND,
					   "that token is not known, or is already revoked")
			       : -1;
	}
	if (tokens_load(db, &tokens, err) < 0 || choose(&tokens, word, &chosen, err) < 0)
		return -1;
	*token = (struct token){ xstrdup(chosen->id), xstrdup(chosen->name) };
	return 0;
}

static int revoke_one(int argc, char **argv, struct error *err)
{
	auto_free char *file = NULL;
	const struct flag flags[] = { { "config", FLAG_TEXT, &file }, { NULL } };
	auto_list struct list words = { 0 };
	auto_token struct token token = { 0 };
	auto_store struct db *db = NULL;

	if (flags_parse(argc, argv, flags, &words, err) < 0)
		return -1;
	if (words.len != 1)
		return error_set(
			err, ERR_USAGE,
			"expected `ranproof token revoke TOKEN`; `ranproof token list` shows them");
	if (open_store(file, &db, err) < 0 || identify(db, words.items[0], &token, err) < 0 ||
	    token_delete(db, token.id, err) < 0)
		return -1;
	printf("revoked %s (%s)\n", token.id, token.name);
	return 0;
}

int token_command(int argc, char **argv, struct error *err)
{
	static const struct command actions[] = {
		{ "create", create },
		{ "list", list },
		{ "revoke", revoke_one },
	};

	return command_act(argc, argv, actions, COUNT(actions), err);
}
