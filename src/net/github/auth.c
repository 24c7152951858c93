#include "github/auth.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "github/jwt.h"

#define TOKEN_MARGIN (10 * MINUTE)
#define TOKEN_LIFE HOUR
#define TOKEN_LAG (8 * SECOND) /* a new token can be refused for this long */

struct grant {
	int64_t installation, repo_id;
	char *repo_name;
	enum access access;
	char *token;
	json_t *permissions;
	int64_t made, expires;
};

static void grant_release(struct grant *grant)
{
	if (grant->token)
		explicit_bzero(grant->token, strlen(grant->token));
	free(grant->token);
	free(grant->repo_name);
	json_decref(grant->permissions);
	*grant = (struct grant){ 0 };
}

static void copy_grant(const struct grant *grant, struct grant *copy)
{
	*copy = *grant;
	copy->repo_name = xstrdup(grant->repo_name);
	copy->token = xstrdup(grant->token);
	copy->permissions = json_deep_copy(grant->permissions);
}

/* The caller holds the lock. */
static void drop_grant(struct github *github, size_t index)
{
	struct grant *grant = &github->grants[index];

	grant_release(grant);
	memmove(grant, grant + 1, (--github->grant_count - index) * sizeof(*grant));
}

static bool find_grant(const struct repo *repo, enum access access, struct grant *copy)
{
	struct github *github = repo->github;
	LOCK(&github->lock);

	for (size_t i = github->grant_count; i-- > 0;) {
		const struct grant *grant = &github->grants[i];

		if (grant->expires < now_ms() + TOKEN_MARGIN) {
			drop_grant(github, i);
		} else if (grant->installation == repo->installation && grant->access == access &&
			   (repo->id && grant->repo_id
				    ? grant->repo_id == repo->id
				    : strcasecmp(grant->repo_name, repo->name) == 0)) {
			copy_grant(grant, copy);
			return true;
		}
	}
	return false;
}

static int call_as_app(struct github *github, struct github_call call, struct http_reply *reply,
		       struct error *err)
{
	auto_jwt struct jwt jwt = { 0 };

	if (jwt_sign(github->key, github->app_id, &jwt, err) < 0)
		return -1;
	do {
		call.token = jwt.text;
		if (call_github(github, &call, reply, err) == 0) {
			jwt_accepted(github->key, &jwt);
			return 0;
		}
	} while (error_is(err, ERR_GITHUB_UNAUTHORIZED) &&
		 jwt_fall_back(github->key, github->app_id, &jwt, err) > 0);
	/* GitHub sometimes refuses a valid token, so this is worth a retry. */
	if (error_is(err, ERR_GITHUB_UNAUTHORIZED))
		return error_retry(
			err, ERR_GITHUB_UNAUTHORIZED, 1,
			"%s; check github.app_id, github.private_key_file and this machine's clock",
			err->message);
	return -1;
}

int auth_call_as_app(struct github *github, const char *method, const char *path,
		     const json_t *body, json_t **json, struct error *err)
{
	auto_free char *url = xasprintf("%s%s", github->api_url, path);
	auto_reply struct http_reply reply = { 0 };

	if (call_as_app(github, (struct github_call){ method, url, .body = body }, &reply, err) < 0)
		return -1;
	return json ? call_reply_json(&reply, json, err) : 0;
}

int auth_page_as_app(struct github *github, char **url, json_t **page, struct error *err)
{
	auto_reply struct http_reply reply = { 0 };

	if (call_as_app(github, (struct github_call){ "GET", *url }, &reply, err) < 0)
		return -1;
	free(*url);
	*url = call_next_page(&reply);
	return call_reply_json(&reply, page, err);
}

static json_t *token_request(const struct repo *repo, enum access access)
{
	json_t *body;

	if (access == ACCESS_LIST)
		return json_pack("{s:{s:s}}", "permissions", "metadata", "read");
	body = repo->id ? json_pack("{s:[I]}", "repository_ids", (json_int_t)repo->id)
			: json_pack("{s:[s]}", "repositories", strchr(repo->name, '/') + 1);
	if (access == ACCESS_READ_CODE)
		json_put(body, "permissions", json_pack("{s:s}", "contents", "read"));
	return body;
}

static int create_grant(const struct repo *repo, enum access access, struct grant *grant,
			struct error *err)
{
	auto_free char *path =
		xasprintf("/app/installations/%" PRId64 "/access_tokens", repo->installation);
	auto_json json_t *body = token_request(repo, access), *reply = NULL;
	int64_t now = now_ms(), expires;
	const char *token;

	if (auth_call_as_app(repo->github, "POST", path, body, &reply, err) < 0) {
		if (error_is(err, ERR_GITHUB_NOT_FOUND) || error_is(err, ERR_GITHUB_REFUSED))
			error_fill(err, ERR_NOT_INSTALLED, 0,
				   "the App has no access to '%s' (%s); check its installation",
				   repo->name, err->message);
		/* The caller's own request was never sent, so it is safe to repeat. */
		if (error_is(err, ERR_GITHUB_UNAVAILABLE))
			error_fill(err, ERR_GITHUB_UNREACHABLE, 1, "%s", err->message);
		return -1;
	}
	token = json_text_at(reply, "token");
	if (!token || !made_of(token, ALPHANUMERIC "_-."))
		return error_retry(err, ERR_GITHUB_UNREACHABLE, 1, "GitHub sent no usable token");
	expires = parse_timestamp(json_text_at(reply, "expires_at"));
	*grant = (struct grant){
		.installation = repo->installation,
		.repo_id =
			repo->id ? repo->id
				 : json_number_at(json_array_get(json_at(reply, "repositories"), 0),
						  "id"),
		.repo_name = xstrdup(repo->name),
		.access = access,
		.token = xstrdup(token),
		.permissions = json_deep_copy(json_at(reply, "permissions")),
		.made = now,
		.expires = expires < now + TOKEN_LIFE ? expires : now + TOKEN_LIFE,
	};
	return 0;
}

static void keep_grant(struct github *github, const struct grant *grant)
{
	LOCK(&github->lock);

	copy_grant(grant, append(github->grants, github->grant_count));
}

static int get_grant(const struct repo *repo, enum access access, struct grant *grant,
		     struct error *err)
{
	if (find_grant(repo, access, grant))
		return 0;
	if (create_grant(repo, access, grant, err) < 0)
		return -1;
	keep_grant(repo->github, grant);
	return 0;
}

int auth_token(const struct repo *repo, enum access access, char **token, struct error *err)
{
	auto_with(grant_release) struct grant grant = { 0 };

	if (repo->github->key && get_grant(repo, access, &grant, err) < 0)
		return -1;
	*token = repo->github->key ? steal(grant.token) : xstrdup(repo->github->personal_token);
	return 0;
}

/* Drops `token` if it is at least `age` old. Returns false if it was kept. */
static bool drop_token(struct github *github, const char *token, int64_t age)
{
	LOCK(&github->lock);

	for (size_t i = 0; i < github->grant_count; i++) {
		if (!streq(github->grants[i].token, token))
			continue;
		if (now_ms() - github->grants[i].made < age)
			return false;
		drop_grant(github, i);
		break;
	}
	return true;
}

int64_t auth_refused(struct github *github, const char *token)
{
	if (!github->key)
		return 0;
	return drop_token(github, token, TOKEN_LAG) ? 1 : SECOND;
}

static char *missing_from(const json_t *permissions, const char *wanted)
{
	auto_list struct list each = { 0 }, missing = { 0 };

	list_split(&each, wanted, " ");
	for (size_t i = 0; i < each.len; i++) {
		char *level = each.items[i];
		const char *name = strsep(&level, ":"), *has = json_text_at(permissions, name);

		if (!has || (streq(level, "write") && streq(has, "read")))
			list_addf(&missing, "'%s: %s'", name, level);
	}
	return list_join(&missing, " and ");
}

int auth_require(const struct repo *repo, const char *wanted, struct error *err)
{
	int64_t asked = now_ms();

	while (repo->github->key) {
		auto_with(grant_release) struct grant grant = { 0 };
		auto_free char *missing = NULL;

		if (get_grant(repo, ACCESS_FULL, &grant, err) < 0)
			return -1;
		missing = missing_from(grant.permissions, wanted);
		if (!missing[0])
			break;
		if (grant.made >= asked)
			return error_set(
				err, ERR_MISSING_PERMISSION,
				"the App lacks the permission %s on '%s'; add it in the App's settings, then accept the change on the installation",
				missing, repo->name);
		/* A token keeps the permissions that it was made with, so try a new one. */
		drop_token(repo->github, grant.token, 0);
	}
	return 0;
}

void auth_forget(struct github *github, int64_t installation)
{
	LOCK(&github->lock);

	for (size_t i = github->grant_count; i-- > 0;)
		if (github->grants[i].installation == installation)
			drop_grant(github, i);
}

void auth_forget_all(struct github *github)
{
	LOCK(&github->lock);

	while (github->grant_count)
		drop_grant(github, 0);
	free_pointer(&github->grants);
}
