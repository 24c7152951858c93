#include "runs/workspace_runs.h"

#include <string.h>

#include "job/changes.h"
#include "runs/workspace_runner.h"

/* Among the run's texts: whether its changes were applied to its workspace. */
#define CHANGES_TEXT "changes"

int workspace_require(const struct service *service, const char *id, struct workspace *workspace,
		      struct error *err)
{
	int found = workspace_load(service->db, id, workspace, err);

	if (found == 0)
		return error_set(err, ERR_NO_SUCH_WORKSPACE, "the workspace '%s' has been deleted",
				 id);
	return found < 0 ? -1 : service_check_runner_shared(service, "workspaces", err);
}

int workspace_lock_await(const struct service *service, const struct run *run, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };
	int taken = workspace_lock_take(service->db, run->workspace, run->id, err);

	return taken ? taken : workspace_require(service, run->workspace, &workspace, err);
}

int workspace_fill_fixes(const struct service *service, struct fixes *fixes, struct error *err)
{
	for (size_t i = 0; i < fixes->count; i++) {
		auto_workspace struct workspace workspace = { 0 };
		struct fix *fix = &fixes->items[i];

		if (fix->workspace &&
		    (workspace_require(service, fix->workspace, &workspace, err) < 0 ||
		     workspace_touch(service->db, fix->workspace, err) < 0 ||
		     workspace_changes_for_run(service, &workspace, &fix->patch, err) < 0))
			return error_wrap(err, "the fix '%s'", fix->id);
	}
	return 0;
}

static int apply_changes(const struct service *service, const struct run *run,
			 const struct result *result, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };
	const struct buf *patch;

	if (changes_find(result, &patch, err) < 0)
		return -1;
	if (!patch->len)
		return 0;
	if (workspace_require(service, run->workspace, &workspace, err) < 0)
		return -1;
	return workspace_apply(service, &workspace, patch, err);
}

/* Gives {"applied", "reason"}. */
static json_t *try_to_apply(const struct service *service, const struct run *run,
			    const struct result *result)
{
	struct error fault;

	if (apply_changes(service, run, result, &fault) == 0)
		return json_pack("{s:b, s:n}", "applied", true, "reason");
	error_prefix(&fault, "the workspace lacks what the run changed");
	return json_pack("{s:b, s:{s:s, s:o}}", "applied", false, "reason", "code",
			 ERR_CHANGES_NOT_APPLIED.name, "message", json_from_text(fault.message));
}

/*
 * The outcome is stored at once, so that it is not worked out again if the run's result then fails
 * to be stored. If this write fails too, changes.sh sees that the patch is there already.
 */
int workspace_apply_run(const struct service *service, const struct run *run,
			const struct result *result, json_t *view, struct error *err)
{
	auto_buf struct buf stored = { 0 };
	auto_free char *text = NULL;
	json_t *changes;
	int found;

	if (!changes_are_collected(result->job))
		return 0;
	if ((found = run_get_text(service->db, run->id, CHANGES_TEXT, &stored, err)) < 0)
		return -1;
	changes = found ? json_restore(stored.data) : try_to_apply(service, run, result);
	json_put(view, "changes", changes);
	if (json_text_at(changes, "reason.code") && !json_text_at(view, "reason.code"))
		json_put(view, "reason", json_incref(json_at(changes, "reason")));
	if (found)
		return 0;
	text = json_text(changes);
	return run_put_text(service->db, run->id, CHANGES_TEXT, &(struct buf){ text, strlen(text) },
			    err);
}
