/* The App is suspended or removed, or comes back. */
#include "github_app/events.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "github/auth.h"
#include "github_app/sweep.h"

static int cancel_all(struct scene *scene, const char *account, int64_t repo_id, struct error *err)
{
	auto_list struct list ids = { 0 };

	if (run_list_unfinished(scene->engine->db, account, repo_id, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++)
		if (engine_cancel(scene->engine, ids.items[i], err) < 0)
			return -1;
	return 0;
}

/* This news may be old, and the installation back. */
static int is_gone(struct scene *scene, struct error *err)
{
	auto_free char *path = xasprintf("/app/installations/%" PRId64, scene->repo.installation);
	auto_json json_t *installation = NULL;

	if (auth_call_as_app(scene->engine->github, "GET", path, NULL, &installation, err) == 0)
		return json_text_at(installation, "suspended_at") != NULL;
	return error_is(err, ERR_GITHUB_NOT_FOUND) ? 1 : -1;
}

int on_installation(struct scene *scene, struct error *err)
{
	const char *login = field_text(scene->fields, "installation.account.login");
	auto_free char *account = repo_account(login ? login : "");
	int gone = is_gone(scene, err);

	auth_forget(scene->engine->github, scene->repo.installation);
	log_info("installation changed", "account", account, "action",
		 field_text(scene->fields, "action"));
	if (gone != 0)
		return gone < 0 ? -1 : cancel_all(scene, account, 0, err);
	/* The sweep finishes the checks, and deletes the branches, that had to be left. */
	return engine_wake(scene->engine, SWEEP_SUBJECT, err);
}

int on_repositories_removed(struct scene *scene, struct error *err)
{
	const json_t *repo;
	size_t i;

	auth_forget(scene->engine->github, scene->repo.installation);
	json_array_foreach(json_object_get(scene->fields, "repositories_removed"), i, repo)
		if (cancel_all(scene, NULL, json_number_at(repo, "id"), err) < 0)
			return -1;
	return 0;
}
