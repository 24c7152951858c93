/* A pull request is opened, pushed to, made ready or closed; a merge group is made. */
#include "github_app/events.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "github_app/trust.h"
#include "store/checks.h"

#define LAG_TRIES 3

/*
 * Deliveries come in any order, so they are only prompts: the pull request is read afresh. Returns
 * 1 if it is still at the delivery's commit, and 0 if a later delivery speaks for it.
 */
static int is_current(const struct scene *scene, struct error *err)
{
	int64_t event_ms = parse_timestamp(field_text(scene->fields, "pull_request.updated_at"));
	bool closing = streq(field_text(scene->fields, "action"), "closed");
	bool agrees = streq(scene->pull.head, field_text(scene->fields, "pull_request.head.sha")) &&
		      scene->pull.open != closing;

	if (agrees)
		return 1;
	/* The API can trail its webhooks, and within one second either may be ahead. */
	if (scene->pull.updated_ms < event_ms ||
	    (scene->pull.updated_ms == event_ms && scene->work->failures < LAG_TRIES))
		return error_retry(err, ERR_GITHUB_BEHIND, 1,
				   "GitHub's API and its delivery differ on pull request %d",
				   (int)scene->pull.number);
	return 0;
}

/*
 * Cancels the runs that are out of date. A push that has overtaken a run is often one of several,
 * so it then waits a moment, and returns 1.
 */
static int make_way(struct scene *scene, struct error *err)
{
	int64_t wait = field_number(scene->fields, "received_ms") +
		       scene->engine->config->github.debounce - now_ms();
	int cancelled = scene_cancel_runs(scene, scene->pull.open ? scene->pull.head : NULL, err);
	int recent = cancelled != 0
			     ? cancelled
			     : check_was_overtaken(scene->engine->db, scene->repo.id,
						   scene->pull.number, now_ms() - MINUTE, err);

	if (recent <= 0 || wait <= 0 || !streq(field_text(scene->fields, "action"), "synchronize"))
		return recent < 0 ? -1 : 0;
	scene->wait_ms = wait;
	return 1;
}

static int start_checks(struct scene *scene, struct error *err)
{
	auto_launch struct launch tasks = { 0 }, configuration = { 0 };
	auto_transaction struct transaction transaction = { 0 };
	int trusted = scene->pull.number ? trust_head(scene, err) : 1;

	if (trusted < 0 ||
	    (scene->pull.number && proposal_validate(&configuration, scene, err) < 0))
		return -1;
	if (!trusted && scene->project.pull_request.len)
		launch_ask_approval(&tasks, scene);
	else if (trusted && launch_tasks(&tasks, scene, NULL, err) < 0)
		return -1;
	if (!tasks.name)
		log_info("no 'pull_request' tasks on the default branch", "repo", scene->repo.name);
	if (scene_begin(scene, &transaction, err) < 0 || launch_start(&tasks, scene, err) < 0 ||
	    launch_start(&configuration, scene, err) < 0)
		return -1;
	return scene_finish(scene, &transaction, err);
}

int on_pull_request(struct scene *scene, struct error *err)
{
	const char *action = field_text(scene->fields, "action");
	int status;

	if (scene_open(scene, err) < 0 ||
	    scene_load_pull(scene, field_number(scene->fields, "pull_request.number"), err) < 0)
		return -1;
	if ((streq(action, "opened") || streq(action, "synchronize")) &&
	    trust_arrival(scene, err) < 0)
		return -1;
	if ((status = is_current(scene, err)) <= 0)
		return status;
	if ((status = make_way(scene, err)) != 0)
		return status < 0 ? -1 : 0;
	return scene->pull.open && !scene->pull.draft ? start_checks(scene, err) : 0;
}

/* Only a writer can put a commit in the merge queue. */
int on_merge_group(struct scene *scene, struct error *err)
{
	auto_check struct check check = { 0 };
	int found;

	scene->pull.head = xstrdup(field_text(scene->fields, "merge_group.head_sha"));
	if (!streq(field_text(scene->fields, "action"), "destroyed"))
		return scene_open(scene, err) < 0 ? -1 : start_checks(scene, err);
	found = check_load_latest(scene->engine->db, scene->repo.id, scene->pull.head, CHECK_TASKS,
				  &check, err);
	if (found <= 0)
		return found;
	return check.run_id && !check.pull ? engine_cancel(scene->engine, check.run_id, err) : 0;
}
