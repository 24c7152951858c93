#include "runs/workspace_runs.h"

#include "job/changes.h"
#include "runs/workspace_runner.h"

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

void workspace_bring_back(const struct service *service, const struct run *run,
			  const struct result *result, json_t *view)
{
	json_t *reason = NULL;
	struct error fault;

	if (!changes_are_collected(result->job))
		return;
	if (apply_changes(service, run, result, &fault) < 0) {
		error_prefix(&fault, "the workspace lacks what the run changed");
		reason = json_pack("{s:s, s:o}", "code", ERR_CHANGES_NOT_APPLIED.name, "message",
				   json_from_text(fault.message));
	}
	if (reason && !json_text_at(view, "reason.code"))
		json_put(view, "reason", json_incref(reason));
	json_put(view, "changes", json_pack("{s:b, s:o?}", "applied", !reason, "reason", reason));
}
