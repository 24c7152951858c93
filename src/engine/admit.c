#include "engine/admit.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "config/repository.h"
#include "engine/advance.h"
#include "engine/approval.h"
#include "engine/callback.h"
#include "engine/report.h"
#include "engine/workspace_runner.h"
#include "engine/workspace_runs.h"
#include "github/repo.h"
#include "github/signature.h"
#include "job/changes.h"
#include "job/label.h"
#include "verify/plan.h"

static int check_github(const struct engine *engine, struct error *err)
{
	if (engine->github)
		return 0;
	return error_set(
		err, "not_configured",
		"a repository needs a GitHub App; set github.app_id and github.private_key_file");
}

int admit_open_repo(const struct engine *engine, const char *name, struct repo *repo,
		    struct project *project, struct error *err)
{
	auto_buf struct buf text = { 0 };

	*repo = (struct repo){ engine->github, .name = xstrdup(name) };
	if (check_github(engine, err) < 0 || repo_open(repo, err) < 0)
		return -1;
	/* A token's reach was judged by the name that was asked for. */
	if (strncasecmp(repo->name, name, strcspn(name, "/") + 1) != 0)
		return error_set(err, "unknown_repo",
				 "'%s' has moved to another owner; ask for it by its new name",
				 name);
	return repo_project(repo, NULL, engine->config->policy.limits.yaml_size, &text, project,
			    err) < 0
		       ? -1
		       : 0;
}

int admit_open_workspace(const struct engine *engine, const struct workspace *workspace,
			 struct repo *repo, struct project *project, struct error *err)
{
	auto_buf struct buf text = { 0 };

	if (workspace->repo_name)
		return admit_open_repo(engine, workspace->repo_name, repo, project, err);
	if (!workspace->config)
		return 0;
	buf_puts(&text, workspace->config);
	return project_parse(project_files[0], &text, project, err);
}

static size_t total_length(const struct list *list)
{
	size_t total = 0;

	for (size_t i = 0; i < list->len; i++)
		total += strlen(list->items[i]) + 1;
	return total;
}

/* Some of a request is copied into every step, which must not multiply it beyond reason. */
static int check_copies(const struct engine *engine, const struct request *request,
			const struct project *project, struct error *err)
{
	size_t each = request->input.len + total_length(&request->env) +
		      total_length(&request->allow_hosts);
	size_t steps = request->command.len ? 1 : project->task_count;
	int64_t most = engine->config->policy.limits.request_size;

	if (each * steps * (request->fixes.count + 1) > (size_t)most)
		return error_set(
			err, "limit_exceeded",
			"'stdin' and 'env', counted once for each step, are over the limit of %s (limits.request_size)",
			size_text(most).text);
	return 0;
}

static int check_privacy(const struct provider *provider, const struct request *request,
			 const struct repo *repo, const struct buf *patch, struct error *err)
{
	bool changes = (patch && patch->len) || fixes_name_workspace(&request->fixes);

	if (provider->on_github && repo && !repo->is_private && !request->allow_public &&
	    (changes || request->env.len || request->input.len))
		return error_set(
			err, "would_be_public",
			"'%s' is public, so on Actions anyone could read %s; if that is fine, set 'allow_public' (--allow-public)",
			repo->name, changes ? "the workspace's changes" : "'env' and 'stdin'");
	return 0;
}

/* A kept tree is tidied by the commit's own list of what to ignore, so no other may apply. */
static void offer_to_keep(const char *workspace, const struct buf *patch, struct job *job)
{
	auto_free char *name = sha256_hex(workspace, strlen(workspace));

	if (!memmem(buf_text(patch), patch->len, ".gitignore", strlen(".gitignore")))
		label_add(job->steps, JOB_KEEP_LABEL, name);
}

static int check_previews(const struct engine *engine, const struct job *job, struct error *err)
{
	for (size_t i = 0; i < job->step_count; i++)
		if (job->steps[i].port)
			return engine_check_runner_shared(engine, "previews", err);
	return 0;
}

/*
 * `repo` is NULL for a run without a source. Otherwise the run's commit must be set. `patch` is
 * NULL unless the run is on a workspace whose files the provider lacks.
 */
static int plan_run(const struct engine *engine, struct run *run, const struct request *request,
		    const struct repo *repo, const struct project *project, const struct buf *patch,
		    struct buf *job_text, struct error *err)
{
	const char *commit = run->workspace && !patch ? NULL : run->commit;
	struct plan plan = {
		.id = run->id,
		.request = request,
		.project = project,
		.policy = &engine->config->policy,
		.commit = commit,
		.clone_url = repo ? repo->clone_url : NULL,
		.patch = patch,
	};
	auto_job struct job job = { 0 };
	struct provider *provider;

	if (engine_provider(engine, run->provider, &provider, err) < 0 ||
	    check_copies(engine, request, project, err) < 0 ||
	    check_privacy(provider, request, repo, patch, err) < 0)
		return -1;
	plan.tool_cache = provider->tool_cache;
	plan.previews = provider->has_previews && engine->preview_links.key;
	if (verify_plan(&plan, &job, err) < 0 || check_previews(engine, &job, err) < 0)
		return -1;
	if (patch && request->fixes.count == 0)
		changes_plan_diff(&plan, plan.policy->limits.patch_size, &job);
	if (patch && provider->keeps_trees && changes_are_collected(&job))
		offer_to_keep(run->workspace, patch, &job);
	job_encode(&job, job_text);
	run->repo = repo ? repo_save(repo) : NULL;
	run->repo_id = repo ? repo->id : 0;
	return 0;
}

static int plan_in_workspace(const struct engine *engine, struct run *run,
			     const struct request *request, struct buf *job_text, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };
	auto_repo struct repo repo = { 0 };
	auto_project struct project own = { 0 };
	auto_buf struct buf patch = { 0 };
	struct provider *provider;

	if (workspace_require(engine, run->workspace, &workspace, err) < 0 ||
	    engine_provider(engine, run->provider, &provider, err) < 0 ||
	    (!request->js && admit_open_workspace(engine, &workspace, &repo, &own, err) < 0))
		return -1;
	if (!provider->has_workspaces &&
	    workspace_changes_for_run(engine, &workspace, &patch, err) < 0)
		return -1;
	return plan_run(engine, run, request, repo.name ? &repo : NULL,
			repo.name || workspace.config ? &own : &engine->config->project,
			provider->has_workspaces ? NULL : &patch, job_text, err);
}

/* For a request that names no repository. */
static int plan_without_repo(const struct engine *engine, struct run *run,
			     const struct request *request, struct buf *job_text, struct error *err)
{
	if (run->workspace)
		return plan_in_workspace(engine, run, request, job_text, err);
	return plan_run(engine, run, request, NULL, &engine->config->project, NULL, job_text, err);
}

int admit_run(const struct engine *engine, struct run *run, struct buf *job_text, struct error *err)
{
	auto_buf struct buf text = { 0 };
	auto_json json_t *json = NULL;
	auto_request struct request request = { 0 };
	auto_repo struct repo repo = { 0 };
	auto_project struct project project = { 0 };

	if (run_get_text(engine->db, run->id, "request", &text, err) < 0 ||
	    json_parse(buf_text(&text), text.len, &json, err) < 0 ||
	    request_from_json(json, &request, err) < 0 ||
	    workspace_fill_fixes(engine, &request.fixes, err) < 0 ||
	    report_keep_patches(engine->db, run->id, &request.fixes, err) < 0)
		return -1;
	if (!request.repo)
		return plan_without_repo(engine, run, &request, job_text, err);
	if (admit_open_repo(engine, request.repo, &repo, &project, err) < 0 ||
	    repo_resolve(&repo, request.ref, &run->commit, err) < 0)
		return -1;
	return plan_run(engine, run, &request, &repo, &project, NULL, job_text, err);
}

static char *lane_of(const struct provider *provider, const char *repo)
{
	auto_free char *account = provider->on_github && repo ? repo_account(repo) : NULL;

	return account ? xasprintf("%s %s", provider->name, account) : xstrdup(provider->name);
}

/* The same text for the same request, however its JSON was laid out. */
static void write_request(const struct request *request, struct buf *text)
{
	auto_json json_t *json = request_to_json(request);
	auto_free char *compact = json_text(json);

	buf_puts(text, compact);
}

/* A run on a workspace has that workspace's repository and commit. */
static int join_workspace(const struct engine *engine, const struct provider *provider,
			  struct run *run, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };

	if (workspace_require(engine, run->workspace, &workspace, err) < 0)
		return -1;
	if (!provider->has_workspaces && !workspace.repo_name)
		return error_set(
			err, "invalid_request",
			"the provider '%s' needs a workspace that was made from a repository",
			provider->name);
	run->repo_name = steal(workspace.repo_name);
	run->commit = steal(workspace.commit);
	return 0;
}

/* Makes the run, and its job if that takes no call to GitHub or the runner. */
static int prepare(const struct engine *engine, const struct submission *submission,
		   struct run *run, struct buf *job_text, struct error *err)
{
	const struct request *request = submission->request;
	struct provider *provider;

	if (request_check(request, &engine->config->policy.limits, err) < 0 ||
	    (request->repo && check_github(engine, err) < 0) ||
	    (request->callback_url && callback_check_url(engine, request->callback_url, err) < 0) ||
	    engine_provider(engine, request_provider(request), &provider, err) < 0)
		return -1;
	*run = (struct run){
		.id = xstrdup(submission->id),
		.owner = xstrdup(submission->owner),
		.state = xstrdup(submission->asker && !approval_is_waived(engine, request)
					 ? AWAITING
					 : "queued"),
		.provider = xstrdup(provider->name),
		.repo_name = xstrdup(request->repo),
		.commit = submission->repo ? xstrdup(request->ref) : NULL,
		.metadata = request->metadata ? json_text(request->metadata) : NULL,
		.workspace = xstrdup(request->workspace),
		.title = request_title(request),
		.callback_url = xstrdup(request->callback_url),
		.idempotency_key = xstrdup(submission->idempotency_key),
		.created_ms = now_ms(),
	};
	if (run->workspace && join_workspace(engine, provider, run, err) < 0)
		return -1;
	run->lane = lane_of(provider, run->repo_name);
	if (submission->repo)
		return plan_run(engine, run, request, submission->repo, submission->project, NULL,
				job_text, err);
	if (request->repo || (run->repo_name && !request->js) ||
	    fixes_name_workspace(&request->fixes))
		return 0;
	return plan_without_repo(engine, run, request, job_text, err);
}

/* If the key has been used, puts that run in place of `run` and returns 1. */
static int find_earlier(struct db *db, struct run *run, struct error *err)
{
	auto_run struct run earlier = { 0 };
	int found = run_load_by_key(db, run->owner, run->idempotency_key, &earlier, err);

	if (found <= 0)
		return found;
	if (!streq(earlier.request_digest, run->request_digest))
		return error_set(
			err, "idempotency_conflict",
			"that Idempotency-Key was used for another request; choose a new one");
	run_release(run);
	*run = earlier;
	earlier = (struct run){ 0 };
	return 1;
}

static int check_backlog(const struct engine *engine, const struct run *run, struct error *err)
{
	int64_t most = engine->config->policy.limits.queued_runs, queued;

	if (lane_backlog(engine->db, run->lane, &queued, err) < 0)
		return -1;
	if (queued >= most)
		return error_set(err, "queue_full",
				 "%" PRId64
				 " runs are queued already (limits.queued_runs); try again later",
				 queued);
	return 0;
}

static bool starts_at_once(const struct engine *engine, const char *name)
{
	struct provider *provider;
	struct error ignored;

	return engine_provider(engine, name, &provider, &ignored) == 0 && provider->starts_locally;
}

int engine_submit(struct engine *engine, const struct submission *submission, struct run *run,
		  struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_buf struct buf job = { 0 }, request = { 0 };
	struct db *db = engine->db;
	bool at_once;
	int found;

	if (prepare(engine, submission, run, &job, err) < 0)
		return -1;
	write_request(submission->request, &request);
	if (run->idempotency_key)
		run->request_digest = sha256_hex(request.data, request.len);
	at_once = job.len && !run->repo_name && !run->workspace && !submission->asker &&
		  starts_at_once(engine, run->provider);
	/* If a power cut takes the run, a retry with its key must not find that it never was. */
	if (transaction_begin(&transaction, db,
			      submission->unannounced && !run->idempotency_key ? LAZY : DURABLE,
			      err) < 0)
		return -1;
	if (run->idempotency_key && (found = find_earlier(db, run, err)) != 0)
		return found < 0 ? -1 : 0;
	if (check_backlog(engine, run, err) < 0 || run_insert(db, run, err) < 0 ||
	    run_put_text(db, run->id, "request", &request, err) < 0 ||
	    (job.len && run_put_text(db, run->id, "job", &job, err) < 0) ||
	    (submission->asker && approval_request(engine, submission->asker, run, err) < 0))
		return -1;
	if (at_once ? advance_new_run(engine, run->id, &transaction, err) < 0
		    : engine_add_work(engine, RUN_WORK, run->id, run->repo_name, NULL, 0, err) <
				      0 ||
			      transaction_commit(&transaction, err) < 0)
		return -1;
	log_info("run accepted", "run", run->id, "owner", run->owner, "provider", run->provider,
		 "repo", run->repo_name);
	return 0;
}
