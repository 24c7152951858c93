/* Follows a workflow run from the request for it to its completion. */
#include "actions/parts.h"

#include <inttypes.h>

#include "actions/workflow.h"
#include "base/clock.h"
#include "base/text.h"
#include "github/auth.h"
#include "github/repo.h"
#include "github/rest.h"

#define FORCE_AFTER MINUTE
#define ABANDON_AFTER (6 * MINUTE) /* GitHub ends a cancelled run by itself after five */

static const struct actions_mode *mode_of(const struct provider_run *provider_run)
{
	return streq(json_text_at(provider_run->state, "mode"), "dispatch") ? &dispatch_mode
									    : &commit_mode;
}

/* How long ago the state's `key` was set, or -1 if it was not. */
static int64_t since(const struct provider_run *provider_run, const char *key)
{
	int64_t then = json_number_at(provider_run->state, key);

	return then ? now_ms() - then : -1;
}

static int choose_mode(const struct plain_actions *actions, struct provider_run *provider_run,
		       struct error *err)
{
	const char *mode = actions->config->actions.mode;
	auto_buf struct buf workflow = { 0 };

	if (!streq(mode, "commit")) {
		int committed = repo_file(provider_run->repo, WORKFLOW_PATH, NULL, &workflow, err);

		if (committed < 0)
			return -1;
		if (!committed && streq(mode, "dispatch"))
			return error_set(
				err, ERR_WORKFLOW_MISSING,
				"'%s' has no " WORKFLOW_PATH
				"; run `ranproof init --dispatch` there, and commit the result to the default branch",
				provider_run->repo->name);
		mode = committed ? "dispatch" : "commit";
	}
	json_put_text(provider_run->state, "mode", mode);
	return auth_require(provider_run->repo, mode_of(provider_run)->permissions, err);
}

int actions_find_run(struct provider_run *provider_run, const char *path, const char *key,
		     const char *value, struct error *err)
{
	auto_json json_t *runs = NULL;
	const json_t *run;
	size_t i;

	if (rest_list(provider_run->repo, path, "workflow_runs", 500, &runs, err) < 0)
		return -1;
	json_array_foreach(runs, i, run) {
		int64_t id = json_number_at(run, "id"),
			known = json_number_at(provider_run->state, "run");
		const char *file = json_text_at(run, "path");

		if (streq(json_text_at(run, key), value) && file &&
		    after_prefix(file, WORKFLOW_PATH) && (!known || id < known))
			json_put_number(provider_run->state, "run", id);
	}
	return 0;
}

static char *run_path(int64_t run, const char *rest)
{
	return xasprintf("/actions/runs/%" PRId64 "/%s", run, rest);
}

/* GitHub refuses to cancel a run that has just completed, which is as good. */
static int cancel_run(const struct repo *repo, int64_t run, const char *how, struct error *err)
{
	auto_free char *path = run_path(run, how);

	if (rest_send(repo, "POST", path, NULL, NULL, err) == 0)
		return 0;
	return error_is(err, ERR_GITHUB_REFUSED) || error_is(err, ERR_GITHUB_NOT_FOUND) ? 0 : -1;
}

int actions_cancel(const struct repo *repo, int64_t run, struct error *err)
{
	return cancel_run(repo, run, "cancel", err);
}

static int send_cancel(const struct provider_run *provider_run, const char *how, struct error *err)
{
	return cancel_run(provider_run->repo, json_number_at(provider_run->state, "run"), how, err);
}

void actions_join(struct provider_run *provider_run, int64_t run)
{
	json_put(provider_run->state, "guest", json_true());
	json_put(provider_run->state, "accepted", json_true());
	json_put_number(provider_run->state, "asked_ms", now_ms());
	json_put_number(provider_run->state, "run", run);
	provider_run->begun = provider_run->unbilled = true;
}

void actions_note_running(struct provider_run *provider_run)
{
	if (!provider_run->running)
		json_put_number(provider_run->state, "running_ms", now_ms());
	provider_run->running = true;
}

static int stop(struct provider_run *provider_run, struct error *err)
{
	int64_t waited = since(provider_run, "stop_ms");

	if (waited < 0) {
		if (send_cancel(provider_run, "cancel", err) < 0)
			return -1;
		json_put_number(provider_run->state, "stop_ms", now_ms());
		json_put(provider_run->state, "overdue", json_boolean(!provider_run->cancelled));
	} else if (waited > FORCE_AFTER && !json_flag_at(provider_run->state, "forced")) {
		if (send_cancel(provider_run, "force-cancel", err) < 0)
			return -1;
		json_put(provider_run->state, "forced", json_true());
	} else if (waited > ABANDON_AFTER) {
		return provider_run_end(provider_run, ENDING_LOST, ERR_CANCEL_IGNORED,
					"GitHub did not stop the workflow run; see %s",
					provider_run->html_url);
	}
	return 0;
}

static bool is_overdue(const struct provider_run *provider_run)
{
	if (!provider_run->running)
		return now_ms() > provider_run->queue_deadline;
	return since(provider_run, "running_ms") >
	       provider_run->job->timeout_ms + 2 * WORKFLOW_ALLOWANCE;
}

static int follow(const struct plain_actions *actions, struct provider_run *provider_run,
		  struct error *err)
{
	/* Someone may press Re-run on the Actions page. Only the first attempt is ours. */
	auto_free char *path = run_path(json_number_at(provider_run->state, "run"), "attempts/1");
	auto_json json_t *run = NULL;
	const char *status;

	if (rest_get(provider_run->repo, path, &run, err) < 0) {
		if (!error_is(err, ERR_GITHUB_NOT_FOUND))
			return -1;
		if (provider_run_age(provider_run, "missing_ms") <
		    actions->config->actions.log_timeout)
			return 0;
		return provider_run_end(
			provider_run, ENDING_LOST, ERR_RUN_DELETED,
			"the workflow run was deleted before we could read it; run it again if that is safe");
	}
	json_object_del(provider_run->state, "missing_ms");
	replace_string(&provider_run->html_url, json_text_at(run, "html_url"));
	json_put_text(provider_run->state, "head", json_text_at(run, "head_sha"));
	status = json_text_at(run, "status");
	if (streq(status, "completed") || streq(status, "action_required"))
		return actions_collect(actions, provider_run, run, err);
	if (streq(status, "in_progress"))
		actions_note_running(provider_run);
	return provider_run->cancelled || is_overdue(provider_run) ||
			       since(provider_run, "stop_ms") >= 0
		       ? stop(provider_run, err)
		       : 0;
}

/* Webhooks bring news sooner. Without them, the wait adds about 1% to a long run. */
static int64_t poll_delay(const struct plain_actions *actions,
			  const struct provider_run *provider_run)
{
	int64_t least = actions->config->actions.poll_interval,
		delay = since(provider_run, "asked_ms") / 100;

	return delay < least ? least : delay > 30 * least ? 30 * least : delay;
}

static int actions_advance(struct provider *self, struct provider_run *provider_run,
			   struct error *err)
{
	const struct plain_actions *actions = (const struct plain_actions *)self;
	const json_t *state = provider_run->state;

	provider_run->wait_ms = poll_delay(actions, provider_run);
	if (!provider_run->begun && choose_mode(actions, provider_run, err) < 0)
		return -1;
	if (!json_flag_at(state, "accepted") &&
	    mode_of(provider_run)->start(actions, provider_run, err) < 0)
		return -1;
	if (provider_run->over)
		return 0;
	if (!json_number_at(state, "run") && mode_of(provider_run)->find(provider_run, err) < 0)
		return -1;
	if (json_number_at(state, "run"))
		return follow(actions, provider_run, err);
	if (since(provider_run, "asked_ms") > actions->config->actions.start_timeout)
		return mode_of(provider_run)->give_up(provider_run, err);
	return 0;
}

static int actions_clean(struct provider *self, struct provider_run *provider_run,
			 struct error *err)
{
	const struct actions_mode *mode = mode_of(provider_run);
	bool abandoned = json_number_at(provider_run->state, "run") &&
			 since(provider_run, "completed_ms") < 0 &&
			 !json_flag_at(provider_run->state, "delivered");

	(void)self;
	if (!json_flag_at(provider_run->state, "guest") && mode->clean &&
	    mode->clean(provider_run, err) < 0)
		return -1;
	return abandoned ? send_cancel(provider_run, "cancel", err) : 0;
}

static void actions_destroy(struct provider *self)
{
	free(self);
}

struct provider *actions_provider_new(const struct config *config, const struct provider_host *host)
{
	struct plain_actions *actions = xcalloc(1, sizeof(*actions));

	actions->provider = (struct provider){
		.name = "actions",
		.tool_cache = true,
		.capacity = config->policy.limits.actions_jobs,
		.on_github = true,
		.advance = actions_advance,
		.clean = actions_clean,
		.destroy = actions_destroy,
	};
	actions->config = config;
	actions->host = host;
	return &actions->provider;
}
