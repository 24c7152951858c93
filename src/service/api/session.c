#include "api/session.h"

#include <inttypes.h>
#include <string.h>

#include "api/routes.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/log.h"
#include "base/text.h"
#include "digest/sha256.h"
#include "runs/access.h"
#include "store/sessions.h"

#define LIFETIME (7 * DAY)
#define SECRET_BYTES 32

/* This goes by the page's origin, so that signing in also works over a forwarded plain port. */
static bool is_secure(const struct exchange *exchange)
{
	const char *origin = exchange_header(exchange, "origin");

	return origin && after_prefix(origin, "https://");
}

/* A browser lets no other host set a cookie with the first name, but takes it only over TLS. */
static const char *cookie_name(bool secure)
{
	return secure ? "__Host-ranproof" : "ranproof";
}

static const char *read_cookie(const struct exchange *exchange, bool secure)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND,
					   cookie_name(secure));
}

static void set_cookie(struct exchange *exchange, const char *value, int64_t lifetime)
{
	bool secure = is_secure(exchange);

	exchange->cookie =
		xasprintf("%s=%s; Max-Age=%" PRId64 "; Path=/; HttpOnly; SameSite=Strict%s",
			  cookie_name(secure), value, lifetime / SECOND, secure ? "; Secure" : "");
}

static char *digest_of(const char *cookie, const char *proof)
{
	auto_free char *both = xasprintf("%s %s", cookie, proof);

	return sha256_hex(both, strlen(both));
}

int session_authenticate(struct exchange *exchange, const char *proof, struct error *err)
{
	struct db *db = exchange->server->service->db;
	const char *cookie = read_cookie(exchange, true);
	auto_free char *token_id = NULL;
	int found = 0;

	if (cookie || (cookie = read_cookie(exchange, false))) {
		exchange->session = digest_of(cookie, proof);
		found = session_find(db, exchange->session, &token_id, err);
	}
	if (found > 0)
		found = token_load_by_id(db, token_id, &exchange->token, err);
	if (found == 0)
		return error_set(err, ERR_UNAUTHORIZED, "the session has ended; sign in again");
	return found < 0 ? -1 : 0;
}

static json_t *view_session(const struct exchange *exchange)
{
	const struct service *service = exchange->server->service;
	const struct token *token = &exchange->token;
	json_t *providers = json_array();

	for (size_t i = 0; i < service->providers->count; i++)
		json_array_append_new(providers,
				      json_from_text(service->providers->items[i]->name));
	return json_pack("{s:o, s:o, s:o, s:o}", "name", json_from_text(token->name), "scopes",
			 json_from_list(&token->scopes), "repos", json_from_list(&token->repos),
			 "providers", providers);
}

int create_session(struct exchange *exchange, struct error *err)
{
	auto_free char *cookie = random_hex(SECRET_BYTES), *proof = random_hex(SECRET_BYTES);
	auto_free char *digest = digest_of(cookie, proof);
	json_t *json;

	if (session_insert(exchange->server->service->db, digest, exchange->token.id,
			   now_ms() + LIFETIME, err) < 0)
		return -1;
	log_info("signed in", "token", exchange->token.id);
	set_cookie(exchange, cookie, LIFETIME);
	json = view_session(exchange);
	json_put_text(json, "proof", proof);
	return reply_json(exchange, 201, json);
}

int get_session(struct exchange *exchange, struct error *err)
{
	(void)err;
	return reply_json(exchange, 200, view_session(exchange));
}

int delete_session(struct exchange *exchange, struct error *err)
{
	if (exchange->session &&
	    session_delete(exchange->server->service->db, exchange->session, err) < 0)
		return -1;
	set_cookie(exchange, "", 0);
	return reply_nothing(exchange);
}
