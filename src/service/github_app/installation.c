/* The App is suspended or removed, or comes back. */
#include "github_app/handlers.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "github/auth.h"
#include "github_app/sweep.h"
#include "runs/control.h"

static int cancel_all(struct delivery_context *context, const char *account, int64_t repo_id,
		      struct error *err)
{
	auto_list struct list ids = { 0 };

	if (run_list_unfinished(context->service->db, account, repo_id, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++)
		if (run_cancel(context->service, ids.items[i], err) < 0)
			return -1;
	return 0;
}

/* Asks the API, since the delivery may be old and the installation active again. */
static int is_removed_or_suspended(struct delivery_context *context, struct error *err)
{
	auto_free char *path = xasprintf("/app/installations/%" PRId64, context->repo.installation);
	auto_json json_t *installation = NULL;

	if (auth_call_as_app(context->service->github, "GET", path, NULL, &installation, err) == 0)
		return json_text_at(installation, "suspended_at") != NULL;
	return error_is(err, ERR_GITHUB_NOT_FOUND) ? 1 : -1;
}

int on_installation(struct delivery_context *context, struct error *err)
{
	const char *login = field_text(context->fields, "installation.account.login");
	auto_free char *account = repo_account(login ? login : "");
	int gone = is_removed_or_suspended(context, err);

	auth_forget(context->service->github, context->repo.installation);
	log_info("installation changed", "account", account, "action",
		 field_text(context->fields, "action"));
	if (gone != 0)
		return gone < 0 ? -1 : cancel_all(context, account, 0, err);
	/*
	 * The sweep completes the checks and deletes the branches that were left while it was away.
	 */
	return service_wake(context->service, SWEEP_SUBJECT, err);
}

int on_repositories_removed(struct delivery_context *context, struct error *err)
{
	const json_t *repo;
	size_t i;

	auth_forget(context->service->github, context->repo.installation);
	json_array_foreach(json_object_get(context->fields, "repositories_removed"), i, repo)
		if (cancel_all(context, NULL, json_number_at(repo, "id"), err) < 0)
			return -1;
	return 0;
}
