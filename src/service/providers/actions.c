/* Follows a workflow run from the request for it to its completion. */
#include "providers/actions_parts.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "github/auth.h"
#include "github/repo.h"
#include "github/rest.h"
#include "providers/workflow.h"

#define FORCE_AFTER MINUTE
#define ABANDON_AFTER (6 * MINUTE) /* GitHub ends a cancelled run by itself after five */

static const struct actions_mode *mode_of(const struct attempt *attempt)
{
	return streq(json_text_at(attempt->state, "mode"), "dispatch") ? &dispatch_mode
								       : &commit_mode;
}

/* How long ago the state's `key` was set, or -1 if it was not. */
static int64_t since(const struct attempt *attempt, const char *key)
{
	int64_t then = json_number_at(attempt->state, key);

	return then ? now_ms() - then : -1;
}

static int choose_mode(const struct actions *actions, struct attempt *attempt, struct error *err)
{
	const char *mode = actions->config->actions.mode;
	auto_buf struct buf workflow = { 0 };

	if (!streq(mode, "commit")) {
		int committed = repo_file(attempt->repo, WORKFLOW_PATH, NULL, &workflow, err);

		if (committed < 0)
			return -1;
		if (!committed && streq(mode, "dispatch"))
			return error_set(
				err, ERR_WORKFLOW_MISSING,
				"'%s' has no " WORKFLOW_PATH
				"; run `ranproof init --dispatch` there, and commit the result to the default branch",
				attempt->repo->name);
		mode = committed ? "dispatch" : "commit";
	}
	json_put_text(attempt->state, "mode", mode);
	return auth_require(attempt->repo, mode_of(attempt)->permissions, err);
}

int actions_find_run(struct attempt *attempt, const char *path, const char *key, const char *value,
		     struct error *err)
{
	auto_json json_t *runs = NULL;
	const json_t *run;
	size_t i;

	if (rest_list(attempt->repo, path, "workflow_runs", 500, &runs, err) < 0)
		return -1;
	json_array_foreach(runs, i, run) {
		int64_t id = json_number_at(run, "id"),
			known = json_number_at(attempt->state, "run");
		const char *file = json_text_at(run, "path");

		if (streq(json_text_at(run, key), value) && file &&
		    after_prefix(file, WORKFLOW_PATH) && (!known || id < known))
			json_put_number(attempt->state, "run", id);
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

static int send_cancel(const struct attempt *attempt, const char *how, struct error *err)
{
	return cancel_run(attempt->repo, json_number_at(attempt->state, "run"), how, err);
}

void actions_join(struct attempt *attempt, int64_t run)
{
	json_put(attempt->state, "guest", json_true());
	json_put(attempt->state, "accepted", json_true());
	json_put_number(attempt->state, "asked_ms", now_ms());
	json_put_number(attempt->state, "run", run);
	attempt->begun = attempt->unbilled = true;
}

void actions_note_running(struct attempt *attempt)
{
	if (!attempt->running)
		json_put_number(attempt->state, "running_ms", now_ms());
	attempt->running = true;
}

static int stop(struct attempt *attempt, struct error *err)
{
	int64_t waited = since(attempt, "stop_ms");

	if (waited < 0) {
		if (send_cancel(attempt, "cancel", err) < 0)
			return -1;
		json_put_number(attempt->state, "stop_ms", now_ms());
		json_put(attempt->state, "overdue", json_boolean(!attempt->cancelled));
	} else if (waited > FORCE_AFTER && !json_flag_at(attempt->state, "forced")) {
		if (send_cancel(attempt, "force-cancel", err) < 0)
			return -1;
		json_put(attempt->state, "forced", json_true());
	} else if (waited > ABANDON_AFTER) {
		return attempt_end(attempt, ENDING_LOST, "cancel_ignored",
				   "GitHub did not stop the workflow run; see %s",
				   attempt->html_url);
	}
	return 0;
}

static bool is_overdue(const struct attempt *attempt)
{
	if (!attempt->running)
		return now_ms() > attempt->queue_deadline;
	return since(attempt, "running_ms") > attempt->job->timeout_ms + 2 * WORKFLOW_ALLOWANCE;
}

static int follow(const struct actions *actions, struct attempt *attempt, struct error *err)
{
	/* Someone may press Re-run on the Actions page. Only the first attempt is ours. */
	auto_free char *path = run_path(json_number_at(attempt->state, "run"), "attempts/1");
	auto_json json_t *run = NULL;
	const char *status;

	if (rest_get(attempt->repo, path, &run, err) < 0) {
		if (!error_is(err, ERR_GITHUB_NOT_FOUND))
			return -1;
		if (attempt_age(attempt, "missing_ms") < actions->config->actions.log_timeout)
			return 0;
		return attempt_end(
			attempt, ENDING_LOST, "run_deleted",
			"the workflow run was deleted before we could read it; run it again if that is safe");
	}
	json_object_del(attempt->state, "missing_ms");
	replace_string(&attempt->html_url, json_text_at(run, "html_url"));
	json_put_text(attempt->state, "head", json_text_at(run, "head_sha"));
	status = json_text_at(run, "status");
	if (streq(status, "completed") || streq(status, "action_required"))
		return actions_collect(actions, attempt, run, err);
	if (streq(status, "in_progress"))
		actions_note_running(attempt);
	return attempt->cancelled || is_overdue(attempt) || since(attempt, "stop_ms") >= 0
		       ? stop(attempt, err)
		       : 0;
}

/* Webhooks bring news sooner. Without them, the wait adds about 1% to a long run. */
static int64_t poll_delay(const struct actions *actions, const struct attempt *attempt)
{
	int64_t least = actions->config->actions.poll_interval,
		delay = since(attempt, "asked_ms") / 100;

	return delay < least ? least : delay > 30 * least ? 30 * least : delay;
}

static int actions_advance(struct provider *self, struct attempt *attempt, struct error *err)
{
	const struct actions *actions = (const struct actions *)self;
	const json_t *state = attempt->state;

	attempt->wait_ms = poll_delay(actions, attempt);
	if (!attempt->begun && choose_mode(actions, attempt, err) < 0)
		return -1;
	if (!json_flag_at(state, "accepted") && mode_of(attempt)->start(actions, attempt, err) < 0)
		return -1;
	if (attempt->over)
		return 0;
	if (!json_number_at(state, "run") && mode_of(attempt)->find(attempt, err) < 0)
		return -1;
	if (json_number_at(state, "run"))
		return follow(actions, attempt, err);
	if (since(attempt, "asked_ms") > actions->config->actions.start_timeout)
		return mode_of(attempt)->give_up(attempt, err);
	return 0;
}

static int actions_clean(struct provider *self, struct attempt *attempt, struct error *err)
{
	const struct actions_mode *mode = mode_of(attempt);
	bool abandoned = json_number_at(attempt->state, "run") &&
			 since(attempt, "completed_ms") < 0 &&
			 !json_flag_at(attempt->state, "delivered");

	(void)self;
	if (!json_flag_at(attempt->state, "guest") && mode->clean && mode->clean(attempt, err) < 0)
		return -1;
	return abandoned ? send_cancel(attempt, "cancel", err) : 0;
}

static void actions_destroy(struct provider *self)
{
	free(self);
}

struct provider *actions_provider_new(const struct config *config, const struct provider_host *host)
{
	struct actions *actions = xcalloc(1, sizeof(*actions));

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
