#include "runs/workspace_runner.h"

#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "github/repo.h"
#include "job/changes.h"
#include "providers/local.h"
#include "providers/runner_call.h"
#include "runs/access.h"
#include "wire/entry.h"

/* For a job that only reads: a workspace that is too large still has its diff. */
#define ANY_SIZE ((int64_t)1 << 50)

/* A workspace can make git wait for ever, as with a FIFO called .gitignore. */
#define GIT_TIMEOUT MINUTE

#define STEP_ROOM ((int64_t)1 << 20)

int workspace_use(const struct service *service, const struct token *token, const char *id,
		  struct workspace *workspace, struct error *err)
{
	if (access_check_tasks(token, err) < 0 ||
	    access_load_workspace(service->db, token, id, workspace, err) < 0 ||
	    service_check_runner_shared(service, "workspaces", err) < 0)
		return -1;
	return workspace_touch(service->db, id, err);
}

static int send_order(const struct service *service, int connection, const char *id,
		      const char *action, const char *path, int64_t offset, struct error *err)
{
	auto_order struct order order = {
		.workspace = xstrdup(id),
		.max_bytes = service->config->policy.limits.workspace_size,
		.action = xstrdup(action),
		.path = xstrdup(path),
		.offset = offset,
	};

	return runner_call_send(connection, &order, NULL, err);
}

int workspace_order(const struct service *service, const struct workspace *workspace,
		    const char *action, const char *path, int64_t offset, struct error *err)
{
	auto_close int connection = fleet_connect(service->fleet, workspace->runner, err);

	if (connection < 0 ||
	    send_order(service, connection, workspace->id, action, path, offset, err) < 0)
		return -1;
	return steal_fd(&connection);
}

static int await_answer(int connection, struct error *err)
{
	auto_entry struct entry end = { 0 };

	return entry_receive(connection, &end, err) < 0 ? -1 : 0;
}

int workspace_make_dir(const struct service *service, const struct workspace *workspace,
		       int connection, struct error *err)
{
	if (send_order(service, connection, workspace->id, "create", NULL, 0, err) < 0)
		return -1;
	return await_answer(connection, err);
}

int workspace_remove_dir(const struct service *service, const struct workspace *workspace,
			 struct error *err)
{
	auto_close int connection = workspace_order(service, workspace, "destroy", NULL, 0, err);

	return connection < 0 ? -1 : await_answer(connection, err);
}

int workspace_end_write(int connection, const struct error *fault, struct error *err)
{
	struct error ignored;

	/* A write fails when the runner has hung up, and it says why before it does. */
	if (fault && !error_is(fault, ERR_SYSTEM)) {
		*err = *fault;
		return -1;
	}
	if (!fault)
		entry_send_end(connection, NULL, &ignored);
	shutdown(connection, SHUT_WR);
	return await_answer(connection, err);
}

/* Runs a job of ours on the workspace's files. Release `result` in any case. */
static int run_job(const struct service *service, const struct workspace *workspace,
		   const struct job *job, struct result *result, struct error *err)
{
	auto_order struct order order = { xstrdup("namespace"), .workspace = xstrdup(workspace->id),
					  .out_of_turn = changes_are_collected(job) };
	auto_repo struct repo repo = { 0 };
	auto_close int connection = -1;

	if (job->commit) {
		if (!service->github)
			return error_set(err, ERR_NOT_CONFIGURED,
					 "the service no longer has a GitHub App");
		repo_restore(service->github, workspace->repo, &repo);
		if (local_name_repo(&repo, &order, err) < 0)
			return -1;
	}
	if ((connection = fleet_connect(service->fleet, workspace->runner, err)) < 0)
		return -1;
	return runner_call_run(connection, &order, job, result, err);
}

static struct plan own_plan(const struct service *service, const char *id)
{
	static const struct request request = { 0 };
	static const struct project project = { 0 };

	return (struct plan){ id, &request, &project, &service->config->policy };
}

int workspace_check_out(const struct service *service, struct workspace *workspace,
			const struct project *project, struct error *err)
{
	struct plan plan = own_plan(service, workspace->id);
	auto_repo struct repo repo = { 0 };
	auto_job struct job job = { 0 };
	auto_result struct result result = { 0 };

	repo_restore(service->github, workspace->repo, &repo);
	plan.project = project;
	plan.commit = workspace->commit;
	plan.clone_url = repo.clone_url;
	if (plan_begin(&plan, &job, err) < 0)
		return -1;
	plan_end(&plan, &job);
	workspace->depth = job.depth;
	workspace->lfs = job.lfs;
	if (run_job(service, workspace, &job, &result, err) < 0 ||
	    changes_check_step(&result.outcomes[0], ERR_CHECKOUT_FAILED, err) < 0)
		return error_wrap(err, "cannot check out the commit");
	return 0;
}

int workspace_changes(const struct service *service, const struct workspace *workspace,
		      int64_t max_bytes, struct buf *patch, struct error *err)
{
	struct plan plan = own_plan(service, workspace->id);
	auto_job struct job job = { 0 };
	auto_result struct result result = { 0 };
	const struct buf *found;

	if (plan_begin(&plan, &job, err) < 0)
		return -1;
	job.commit = xstrdup(workspace->commit);
	job.depth = workspace->depth;
	job.lfs = workspace->lfs;
	job.max_tree_bytes = ANY_SIZE;
	job.max_output_bytes = max_bytes + STEP_ROOM;
	changes_plan_diff(&plan, max_bytes, &job);
	job.timeout_ms = GIT_TIMEOUT;
	if (run_job(service, workspace, &job, &result, err) < 0 ||
	    changes_find(&result, &found, err) < 0)
		return error_wrap(err, "cannot make a patch of the workspace");
	buf_add(patch, found->data, found->len);
	return 0;
}

int workspace_changes_for_run(const struct service *service, const struct workspace *workspace,
			      struct buf *patch, struct error *err)
{
	static atomic_int inside;
	int status;

	if (++inside <= (service->config->workers + 1) / 2)
		status = workspace_changes(service, workspace,
					   service->config->policy.limits.patch_size, patch, err);
	else
		status = error_retry(err, ERR_WORKERS_BUSY, SECOND / 4,
				     "enough workers are making patches");
	inside--;
	return status;
}

int workspace_apply(const struct service *service, const struct workspace *workspace,
		    const struct buf *patch, struct error *err)
{
	struct plan plan = own_plan(service, workspace->id);
	auto_job struct job job = { 0 };
	auto_result struct result result = { 0 };

	if (plan_begin(&plan, &job, err) < 0)
		return -1;
	changes_plan_apply(&plan, patch, &job);
	job.timeout_ms = GIT_TIMEOUT;
	if (run_job(service, workspace, &job, &result, err) < 0)
		return -1;
	return changes_check_step(&result.outcomes[0], ERR_CONFLICT, err);
}
