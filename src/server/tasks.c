/* The tasks that a repository defines. */
#include "engine/access.h"
#include "engine/admit.h"
#include "github/repo.h"
#include "job/names.h"
#include "job/view.h"
#include "server/errand.h"
#include "server/routes.h"

static int fetch_tasks(const struct exchange *exchange, json_t **reply, struct error *err)
{
	auto_free char *name = list_join(&exchange->params, "/");
	auto_repo struct repo repo = { 0 };
	auto_project struct project project = { 0 };

	if (admit_open_repo(exchange->server->engine, name, &repo, &project, err) < 0)
		return -1;
	*reply = view_project(&project);
	return 0;
}

int list_tasks(struct exchange *exchange, struct error *err)
{
	auto_free char *name = list_join(&exchange->params, "/");

	if (!is_repo_name(name))
		return error_set(err, "invalid_request", "'%.200s' is not OWNER/NAME", name);
	if (access_check_repo(&exchange->token, name, err) < 0)
		return -1;
	return errand_start(exchange, fetch_tasks, err);
}
