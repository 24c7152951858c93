#include "runs/authorized.h"

#include "base/id.h"
#include "github/repo.h"
#include "job/names.h"
#include "job/view.h"
#include "runs/access.h"
#include "runs/control.h"
#include "runs/fix_source.h"
#include "runs/submit.h"

static int check_workspace(struct db *db, const struct token *token, const char *id,
			   struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };

	return id ? access_load_workspace(db, token, id, &workspace, err) : 0;
}

int authorized_cancel(struct service *service, const struct token *token, const char *id,
		      struct error *err)
{
	auto_run struct run run = { 0 };

	return access_load_own_run(service->db, token, id, &run, err) < 0
		       ? -1
		       : run_cancel(service, id, err);
}

int authorized_submit(struct service *service, const struct token *token, const json_t *json,
		      const char *key, struct run *run, struct error *err)
{
	auto_free char *id = id_new("run_");
	auto_request struct request request = { 0 };
	struct submission submission = {
		.id = id,
		.owner = token->id,
		.request = &request,
		.idempotency_key = key,
	};
	const char *field;

	if (request_from_json(json, &request, err) < 0 || access_check_tasks(token, err) < 0 ||
	    check_workspace(service->db, token, request.workspace, err) < 0)
		return -1;
	for (size_t i = 0; i < request.fixes.count; i++)
		if (check_workspace(service->db, token, request.fixes.items[i].workspace, err) < 0)
			return -1;
	if (fix_source_choose(service->db, &request, err) < 0 ||
	    (request.repo && access_check_repo(token, request.repo, err) < 0))
		return -1;
	field = access_may_exec(token) ? NULL : request_beyond_tasks(&request);
	if (field && !list_has(&token->scopes, "exec:ask"))
		return error_set(err, ERR_FORBIDDEN, "'%s' takes the scope 'exec'", field);
	submission.asker = field ? token : NULL;
	return run_submit(service, &submission, run, err);
}

int authorized_list_tasks(struct service *service, const struct token *token, const char *name,
			  json_t **json, struct error *err)
{
	auto_repo struct repo repo = { 0 };
	auto_project struct project project = { 0 };

	if (!is_repo_name(name))
		return error_set(err, ERR_INVALID_REQUEST, "'%.200s' is not OWNER/NAME", name);
	if (access_check_repo(token, name, err) < 0 ||
	    admit_open_repo(service, name, &repo, &project, err) < 0)
		return -1;
	*json = view_project(&project);
	return 0;
}
