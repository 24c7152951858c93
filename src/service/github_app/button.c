/* Someone presses one of our buttons, or GitHub's own Re-run. Each is about one check's commit. */
#include "github_app/events.h"

#include "base/log.h"
#include "base/text.h"
#include "github_app/notice.h"
#include "github_app/trust.h"
#include "store/checks.h"

static int prepare_again(struct launch *launch, struct proposal *proposal,
			 const struct scene *scene, const struct check *check, struct error *err)
{
	auto_json json_t *notice = json_restore(check->notice);
	auto_list struct list names = { 0 };
	const json_t *name;
	size_t i;

	if (streq(check->name, CHECK_SUGGESTIONS))
		return 0;
	if (streq(check->name, CHECK_CONFIGURATION))
		return proposal_try(launch, proposal, scene, err);
	json_array_foreach(json_at(notice, "tasks"), i, name)
		list_add(&names, json_string_value(name));
	return launch_tasks(launch, scene, names.len ? &names : NULL, err);
}

static bool is_pressed(const struct scene *scene, const char *button)
{
	return streq(field_text(scene->fields, "requested_action.identifier"), button);
}

/* Whichever button it was, a writer who makes this commit run has approved it. */
static int run_again(struct scene *scene, const struct check *check, struct error *err)
{
	auto_proposal struct proposal proposal = { 0 };
	auto_launch struct launch launch = { 0 };
	auto_transaction struct transaction transaction = { 0 };

	if (!check->pull)
		scene->pull.head = xstrdup(check->head);
	else if (scene_load_pull(scene, check->pull, err) < 0)
		return -1;
	if (!streq(scene->pull.head, check->head) || (check->pull && !scene->pull.open)) {
		log_info("the pull request has moved on, so nothing runs", "repo", scene->repo.name,
			 "commit", check->head);
		return 0;
	}
	if (prepare_again(&launch, &proposal, scene, check, err) < 0)
		return -1;
	launch.afresh = check->run_id != NULL || !launch.request.tasks.len;
	if (scene_begin(scene, &transaction, err) < 0 ||
	    ((launch.request.tasks.len || streq(check->name, CHECK_SUGGESTIONS) ||
	      is_pressed(scene, BUTTON_APPROVE)) &&
	     trust_approve(scene, err) < 0) ||
	    launch_start(&launch, scene, err) < 0)
		return -1;
	if (streq(check->name, CHECK_SUGGESTIONS)
		    ? review_again(scene, err) < 0
		    : check->pull && on_review_comment(scene, err) < 0)
		return -1;
	return scene_finish(scene, &transaction, err);
}

static int press(struct scene *scene, const struct check *check, struct error *err)
{
	int allowed = scene_open(scene, err) < 0 ? -1 : trust_sender_commands(scene, err);

	if (allowed == 0)
		log_info("only a writer may press that", "repo", scene->repo.name, "sender",
			 field_text(scene->fields, "sender.login"));
	if (allowed <= 0)
		return allowed;
	if (!is_pressed(scene, BUTTON_CANCEL))
		return run_again(scene, check, err);
	return check->run_id ? engine_cancel(scene->engine, check->run_id, err) : 0;
}

int on_check_run(struct scene *scene, struct error *err)
{
	auto_check struct check check = { 0 };
	int found = check_load(scene->engine->db,
			       field_text(scene->fields, "check_run.external_id"), &check, err);

	if (found <= 0 || check.repo_id != scene->repo.id ||
	    !streq(check.head, field_text(scene->fields, "check_run.head_sha")))
		return found < 0 ? -1 : 0;
	return press(scene, &check, err);
}

int on_check_suite(struct scene *scene, struct error *err)
{
	auto_check struct check check = { 0 };
	int found = check_load_latest(scene->engine->db, scene->repo.id,
				      field_text(scene->fields, "check_suite.head_sha"),
				      CHECK_TASKS, &check, err);

	return found <= 0 ? found : press(scene, &check, err);
}
