/* `ranproof web`: takes back what lets a browser in without a token. */
#include <stdio.h>

#include "operator/commands.h"
#include "operator/open_store.h"
#include "runs/signed_url.h"
#include "store/sessions.h"

static int open_from_flags(int argc, char **argv, struct db **db, struct error *err)
{
	auto_free char *file = NULL;
	const struct flag flags[] = { { "config", FLAG_TEXT, &file }, { NULL } };

	return flags_parse(argc, argv, flags, NULL, err) < 0 ? -1 : open_store(file, db, err);
}

static int revoke_links(int argc, char **argv, struct error *err)
{
	auto_store struct db *db = NULL;

	if (open_from_flags(argc, argv, &db, err) < 0 || signed_url_revoke_all(db, err) < 0)
		return -1;
	puts("revoked every link");
	return 0;
}

static int end_sessions(int argc, char **argv, struct error *err)
{
	auto_store struct db *db = NULL;

	if (open_from_flags(argc, argv, &db, err) < 0 || session_delete_all(db, err) < 0)
		return -1;
	puts("ended every session");
	return 0;
}

int web_command(int argc, char **argv, struct error *err)
{
	static const struct command actions[] = {
		{ "revoke-links", revoke_links },
		{ "end-sessions", end_sessions },
	};

	return command_act(argc, argv, actions, COUNT(actions), err);
}
