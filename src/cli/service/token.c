#include <stdio.h>

#include "base/text.h"
#include "cli/service/commands.h"
#include "engine/access.h"
#include "store/store.h"

int token_command(int argc, char **argv, struct error *err)
{
	auto_free char *file = NULL, *secret = NULL;
	auto_token struct token token = { 0 };
	auto_config struct config config = { 0 };
	const struct flag flags[] = {
		{ "name", FLAG_TEXT, &token.name },
		{ "scope", FLAG_LIST, &token.scopes },
		{ "repo", FLAG_LIST, &token.repos },
		{ "config", FLAG_TEXT, &file },
		{ NULL },
	};
	struct db *db;
	int status;

	if (!streq(argv[1], "create"))
		return error_set(err, "usage", "expected `ranproof token create`; see --help");
	if (flags_parse(argc - 1, argv + 1, flags, NULL, err) < 0)
		return -1;
	if (!token.name || !token.scopes.len)
		return error_set(err, "usage", "a token needs --name and at least one --scope");
	if (config_load(file, &config, err) < 0 || store_open(config.data_dir, &db, err) < 0)
		return -1;
	status = access_create_token(db, &token, &secret, err);
	db_free(db);
	if (status == 0)
		puts(secret);
	return status;
}
