#include "api/credentials.h"

#include "api/session.h"
#include "base/text.h"
#include "runs/access.h"
#include "runs/signed_url.h"
#include "store/sessions.h"

int credentials_check(struct exchange *exchange, struct error *err)
{
	struct db *db = exchange->server->service->db;
	const char *secret;

	if ((secret = exchange_credential(exchange, "Bearer")))
		return access_authenticate(db, secret, &exchange->token, err);
	if ((secret = exchange_credential(exchange, "Session"))) {
		exchange->credential = BY_SESSION;
		return session_authenticate(exchange, secret, err);
	}
	if ((secret = exchange_credential(exchange, "Link"))) {
		exchange->credential = BY_LINK;
		return signed_url_check(db, secret, &exchange->linked_run, err);
	}
	return error_set(
		err, ERR_UNAUTHORIZED,
		"send 'Authorization: Bearer TOKEN', with a token from `ranproof token create`");
}

int credentials_confirm(const struct exchange *exchange, struct error *err)
{
	struct db *db = exchange->server->service->db;
	auto_free char *token_id = NULL;
	int found;

	if (!exchange->token.id)
		return 0;
	found = exchange->session ? session_find(db, exchange->session, &token_id, err)
				  : token_exists(db, exchange->token.id, err);
	if (found == 0)
		return error_set(err, ERR_UNAUTHORIZED, "%s",
				 exchange->session ? "the session has ended; sign in again"
						   : "the token has been revoked");
	return found < 0 ? -1 : 0;
}

int credentials_require(const struct exchange *exchange, enum credential weakest, struct error *err)
{
	if (exchange->credential <= weakest)
		return 0;
	return error_set(err, ERR_FORBIDDEN, "%s",
			 exchange->credential == BY_LINK
				 ? "a link can only read its run; sign in to do more"
				 : "a browser's session cannot do that; send the token itself");
}

int credentials_load_run(const struct exchange *exchange, const char *id, struct run *run,
			 struct error *err)
{
	struct db *db = exchange->server->service->db;
	int found;

	if (exchange->credential != BY_LINK)
		return access_load_run(db, &exchange->token, id, run, err);
	found = streq(id, exchange->linked_run) ? run_load(db, id, run, err) : 0;
	if (found == 0)
		return error_set(err, ERR_NOT_FOUND, "there is no run '%.64s'", id);
	return found < 0 ? -1 : 0;
}

json_t *credentials_redact(const struct exchange *exchange, json_t *run)
{
	/* A link only reads, but a preview's address lets its holder send requests to the task. */
	if (exchange->credential == BY_LINK)
		json_put(run, "preview_url", NULL);
	return run;
}
