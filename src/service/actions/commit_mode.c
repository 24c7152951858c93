/*
 * Commit mode: the run starts when we push a branch. Its one commit has no parent and none of the
 * repository's files, so it starts none of the owner's workflows.
 */
#include "actions/parts.h"

#include <string.h>

#include "actions/workflow.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/text.h"
#include "github/rest.h"
#include "job/names.h"

#define USE_DISPATCH "use dispatch mode (`ranproof init --dispatch`)"
#define REF_LAG (10 * SECOND) /* GitHub may deny a new branch for this long */
#define ORPHANS_AT_ONCE 20

static json_t *tree_entry(const char *path, const char *content)
{
	return json_pack("{s:s, s:s, s:s, s:s}", "path", path, "mode", "100644", "type", "blob",
			 "content", content);
}

static int create_object(const struct repo *repo, const char *path, json_t *body, char **sha,
			 struct error *err)
{
	auto_json json_t *reply = NULL;

	if (rest_send(repo, "POST", path, body, &reply, err) < 0)
		return -1;
	if (!is_commit_id(json_text_at(reply, "sha")))
		return error_retry(err, ERR_GITHUB_UNAVAILABLE, 1,
				   "GitHub's reply to POST %s has no SHA", path);
	*sha = xstrdup(json_text_at(reply, "sha"));
	return 0;
}

static int create_tree(const struct plain_actions *actions, struct provider_run *provider_run,
		       struct error *err)
{
	const struct repo *repo = provider_run->repo;
	auto_free char *workflow = workflow_text(WORKFLOW_COMMIT, actions->config,
						 github_is_server(repo->github->api_url));
	auto_free char *tree = NULL;
	json_t *body = json_pack("{s:[o, o, o]}", "tree", tree_entry(WORKFLOW_PATH, workflow),
				 tree_entry(SUPERVISOR_PATH, supervisor_source),
				 tree_entry(JOB_PATH, buf_text(provider_run->job_text)));

	if (create_object(repo, "/git/trees", body, &tree, err) == 0) {
		json_put_text(provider_run->state, "tree", tree);
		return 0;
	}
	/* GitHub does not say that the workflow file is what it objects to. */
	if (error_is(err, ERR_MISSING_PERMISSION) || error_is(err, ERR_GITHUB_NOT_FOUND))
		return error_set(
			err, ERR_MISSING_PERMISSION,
			"cannot write a workflow to '%s'; that takes the permissions 'contents: write' and 'workflows: write' "
			"(a classic token's 'repo' and 'workflow' scopes), or else " USE_DISPATCH,
			repo->name);
	return -1;
}

static int create_commit(const struct plain_actions *actions, struct provider_run *provider_run,
			 struct error *err)
{
	auto_free char *commit = NULL;
	auto_free char *message = xasprintf("ranproof: run %s on %s", provider_run->job->id,
					    provider_run->job->commit);

	if (!json_text_at(provider_run->state, "tree") &&
	    create_tree(actions, provider_run, err) < 0)
		return -1;
	/* With no author named, GitHub signs the commit. */
	if (create_object(provider_run->repo, "/git/commits",
			  json_pack("{s:s, s:O, s:[]}", "message", message, "tree",
				    json_at(provider_run->state, "tree"), "parents"),
			  &commit, err) < 0)
		return -1;
	json_put_text(provider_run->state, "commit", commit);
	return 0;
}

static int find_run(struct provider_run *provider_run, struct error *err)
{
	auto_free char *path =
		xasprintf("/actions/runs?head_sha=%s", json_text_at(provider_run->state, "commit"));
	auto_free char *branch = xasprintf(BRANCH_PREFIX "%s", provider_run->job->id);

	return actions_find_run(provider_run, path, "head_branch", branch, err);
}

/* Returns 1 if an earlier request made the branch, even one that has been deleted since. */
static int was_pushed(struct provider_run *provider_run, struct error *err)
{
	auto_free char *path =
		xasprintf("/git/ref/heads/" BRANCH_PREFIX "%s", provider_run->job->id);

	if (rest_get(provider_run->repo, path, NULL, err) == 0)
		return 1;
	if (!error_is(err, ERR_GITHUB_NOT_FOUND) || find_run(provider_run, err) < 0)
		return -1;
	return json_number_at(provider_run->state, "run") != 0;
}

static int push(struct provider_run *provider_run, struct error *err)
{
	auto_free char *ref = xasprintf("refs/heads/" BRANCH_PREFIX "%s", provider_run->job->id);
	bool tried = provider_run->begun;

	provider_run->begun = true;
	json_put_number(provider_run->state, "asked_ms", now_ms());
	if (provider_run->save(provider_run, err) < 0)
		return -1;
	if (rest_send(provider_run->repo, "POST", "/git/refs",
		      json_pack("{s:s, s:O}", "ref", ref, "sha",
				json_at(provider_run->state, "commit")),
		      NULL, err) == 0 ||
	    strstr(err->message, "already exists"))
		return 0;
	provider_run->begun = tried || error_is(err, ERR_GITHUB_UNAVAILABLE);
	if (!error_is(err, ERR_GITHUB_REFUSED))
		return -1;
	return provider_run_end(provider_run, ENDING_NOT_STARTED, ERR_BRANCH_REFUSED,
				"%s; exempt '" BRANCH_PREFIX
				"*' from the repository's branch rules, or " USE_DISPATCH,
				err->message);
}

static int commit_start(const struct plain_actions *actions, struct provider_run *provider_run,
			struct error *err)
{
	int pushed = provider_run->begun ? was_pushed(provider_run, err) : 0;

	if (pushed < 0)
		return -1;
	if (!pushed && provider_run->cancelled &&
	    now_ms() < json_number_at(provider_run->state, "asked_ms") + REF_LAG)
		return error_retry(err, ERR_GITHUB_UNAVAILABLE, SECOND,
				   "the branch may yet appear");
	if (!pushed && provider_run->cancelled)
		return provider_run_end_cancelled(provider_run);
	if (!json_text_at(provider_run->state, "commit") &&
	    create_commit(actions, provider_run, err) < 0)
		return -1;
	if (!pushed && push(provider_run, err) < 0)
		return -1;
	json_put(provider_run->state, "accepted", json_true());
	return 0;
}

/* A run that appeared later would find its branch gone, and stop before the job. */
static int commit_give_up(struct provider_run *provider_run, struct error *err)
{
	auto_free char *branch = xasprintf(BRANCH_PREFIX "%s", provider_run->job->id);

	/* Filtered lists come from a search index, which has been known to fall far behind. */
	if (actions_find_run(provider_run, "/actions/runs", "head_branch", branch, err) < 0)
		return -1;
	if (json_number_at(provider_run->state, "run"))
		return 0;
	return provider_run_end(
		provider_run, ENDING_NOT_STARTED, ERR_ACTIONS_DISABLED,
		"the push started no workflow run; check that Actions is enabled for '%s' (Settings, Actions, General), or " USE_DISPATCH,
		provider_run->repo->name);
}

static int delete_branch(const struct repo *repo, const char *id, struct error *err)
{
	auto_free char *path = xasprintf("/git/refs/heads/" BRANCH_PREFIX "%s", id);

	if (rest_send(repo, "DELETE", path, NULL, NULL, err) == 0)
		return 0;
	/* A branch that is gone gives this, as a 422. A 404 says nothing about the branch. */
	return strstr(err->message, "does not exist") ? 0 : -1;
}

/*
 * Whether nobody is coming back for a branch. Its owner, such as a CLI that was killed, would have
 * deleted it within moments of its run completing, or of giving up on a run appearing.
 */
static int is_orphan(const struct repo *repo, const json_t *ref, int64_t made, struct error *err)
{
	const char *commit = json_text_at(ref, "object.sha");
	auto_free char *path =
		xasprintf("/actions/runs?head_sha=%s", is_commit_id(commit) ? commit : "");
	auto_json json_t *reply = NULL;
	const json_t *run;

	if (rest_get(repo, path, &reply, err) < 0)
		return -1;
	run = json_array_get(json_at(reply, "workflow_runs"), 0);
	if (!run)
		return now_ms() - made > 2 * DAY;
	return streq(json_text_at(run, "status"), "completed") &&
	       now_ms() - parse_timestamp(json_text_at(run, "updated_at")) > MINUTE;
}

int actions_sweep(const struct repo *repo, struct error *err)
{
	auto_json json_t *refs = NULL;
	const json_t *ref;
	size_t i;

	if (rest_get(repo, "/git/matching-refs/heads/" BRANCH_PREFIX, &refs, err) < 0)
		return -1;
	json_array_foreach(refs, i, ref) {
		const char *name = json_text_at(ref, "ref");
		const char *id = name ? after_prefix(name, "refs/heads/" BRANCH_PREFIX) : NULL;
		int64_t made = id ? id_time(id, "run_") : -1;
		int orphan = made >= 0 && now_ms() - made > MINUTE && i < ORPHANS_AT_ONCE
				     ? is_orphan(repo, ref, made, err)
				     : 0;

		if (orphan < 0 || (orphan && delete_branch(repo, id, err) < 0))
			return -1;
	}
	return 0;
}

static int commit_clean(struct provider_run *provider_run, struct error *err)
{
	struct error ignored;

	if (!provider_run->begun)
		return 0;
	if (delete_branch(provider_run->repo, provider_run->job->id, err) < 0)
		return error_wrap(err, "cannot delete the branch " BRANCH_PREFIX "%s",
				  provider_run->job->id);
	/* What this misses, the next run's sweep finds. */
	actions_sweep(provider_run->repo, &ignored);
	return 0;
}

const struct actions_mode commit_mode = {
	.permissions = COMMIT_PERMISSIONS,
	.start = commit_start,
	.find = find_run,
	.give_up = commit_give_up,
	.clean = commit_clean,
};
