#include "app/pull.h"

#include "app/app.h"
#include "app/check.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "github/auth.h"
#include "github/repo.h"
#include "job/glob.h"
#include "job/names.h"

/* A commit to be checked, and what we learn about it. */
struct change {
	struct engine *engine;
	const struct work *work;
	json_t *fields;
	struct repo repo;
	struct project project;
	struct check check;
	struct request request; /* its `tasks` are those to run; none means only the notice */
	json_t *notice;
};

static void change_release(struct change *change)
{
	json_decref(change->fields);
	repo_release(&change->repo);
	project_release(&change->project);
	check_release(&change->check);
	request_release(&change->request);
	json_decref(change->notice);
}

const char *field_text(const json_t *fields, const char *path)
{
	return json_string_value(json_object_get(fields, path));
}

int64_t field_number(const json_t *fields, const char *path)
{
	return json_integer_value(json_object_get(fields, path));
}

static const char *head_of(const json_t *fields)
{
	const char *head = field_text(fields, "pull_request.head.sha");

	return head ? head : field_text(fields, "merge_group.head_sha");
}

int pull_check_fields(const json_t *fields, struct error *err)
{
	bool is_pull = json_object_get(fields, "pull_request.number");

	if (field_number(fields, "installation.id") <= 0)
		return error_set(
			err, "invalid_request",
			"the delivery names no installation; it must come from the App's webhook, not a repository's");
	if (!is_repo_name(field_text(fields, "repository.full_name")) ||
	    field_number(fields, "repository.id") <= 0 || !is_commit_id(head_of(fields)) ||
	    (is_pull && (field_number(fields, "pull_request.number") <= 0 ||
			 !field_text(fields, "sender.login") ||
			 !field_text(fields, "pull_request.user.login"))))
		return error_set(
			err, "invalid_request",
			"the delivery lacks its repository, pull request, commit or sender");
	return 0;
}

static int is_trusted(const struct change *change, const char *login, struct error *err)
{
	if (ends_with(login, "[bot]"))
		return list_has(&change->project.trusted_bots, login);
	return repo_is_writer(&change->repo, login, err);
}

/* A writer who reopens a stranger's pull request has not vouched for it, so both must be trusted.
 */
static int may_run(const struct change *change, struct error *err)
{
	const char *author = field_text(change->fields, "pull_request.user.login"),
		   *sender = field_text(change->fields, "sender.login");
	int trusted;

	if (!change->check.pull)
		return 1; /* only a writer can put a commit in the merge queue */
	trusted = is_trusted(change, author, err);
	return trusted <= 0 || streq(author, sender) ? trusted : is_trusted(change, sender, err);
}

static int choose_tasks(struct change *change, struct error *err)
{
	const struct project *project = &change->project;
	auto_list struct list changed = { 0 }, skipped = { 0 };
	bool filtered = false;
	int known = 0;

	for (size_t i = 0; i < project->pull_request.len; i++)
		filtered |= project_task(project, project->pull_request.items[i])->paths.len > 0;
	if (filtered && change->check.pull &&
	    (known = repo_changed_paths(&change->repo, change->check.pull, change->check.head,
					&changed, err)) < 0)
		return -1;
	for (size_t i = 0; i < project->pull_request.len; i++) {
		const struct task *task = project_task(project, project->pull_request.items[i]);
		bool wanted = !known || !task->paths.len || glob_selects(&task->paths, &changed);

		list_add(wanted ? &change->request.tasks : &skipped, task->name);
	}
	change->notice =
		change->request.tasks.len
			? json_object()
			: check_notice(
				  "success", "No task applies",
				  "This pull request changes none of the paths that the tasks watch.");
	json_put(change->notice, "skipped", json_from_list(&skipped));
	return 0;
}

/* Sets the notice, and the tasks if any may run. Returns 0 if no check is wanted at all. */
static int decide(struct change *change, struct error *err)
{
	int status;

	if (repo_open(&change->repo, err) < 0)
		return -1;
	status = repo_project(&change->repo, NULL, change->engine->config->policy.limits.yaml_size,
			      &change->project, err);
	if (status < 0)
		return -1;
	if (change->project.pull_request.len == 0)
		return 0;
	if ((status = may_run(change, err)) != 0)
		return status < 0 || choose_tasks(change, err) < 0 ? -1 : 1;
	change->notice = check_notice(
		"action_required", "Not run: outside contribution",
		"Tasks run only for pull requests that are opened and pushed to by someone with write access, or by a bot in trusted_bots. "
		"To run them, a writer can open a pull request of their own from these commits.");
	return 1;
}

/*
 * Cancels the pull request's runs that this delivery makes out of date. Returns 1 if instead it
 * is the delivery that adds nothing: one with the same commit, or a later one, is running.
 */
static int supersede(const struct change *change, bool closed, struct error *err)
{
	const struct check *ours = &change->check;
	struct db *db = change->engine->db;
	auto_list struct list ids = { 0 };

	if (ours->pull && check_list_running(db, ours->repo_id, ours->pull, &ids, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		auto_check struct check other = { 0 };

		if (check_load(db, ids.items[i], &other, err) < 0)
			return -1;
		if (other.event_ms > ours->event_ms || (!closed && streq(other.head, ours->head)))
			return 1;
		/* GitHub's times are whole seconds. In a tie either could be the head, so both run.
		 */
		if ((closed || other.event_ms < ours->event_ms) &&
		    engine_cancel(change->engine, other.id, err) < 0)
			return -1;
	}
	return 0;
}

static void refuse(struct change *change, const struct error *reason)
{
	json_decref(change->notice);
	change->notice = check_notice("action_required",
				      error_is(reason, "invalid_config")
					      ? "Not run: the configuration is invalid"
					      : "Not run",
				      reason->message);
	list_release(&change->request.tasks);
}

static int submit(struct change *change, struct error *err)
{
	struct submission submission = { change->check.id, APP_OWNER, &change->request,
					 .repo = &change->repo, .project = &change->project };
	auto_run struct run run = { 0 };

	change->request.repo = xstrdup(change->repo.name);
	change->request.ref = xstrdup(change->check.head);
	if (engine_submit(change->engine, &submission, &run, err) == 0)
		return 0;
	if (!err->retry_ms)
		refuse(change, err);
	return err->retry_ms ? -1 : 0;
}

/* One transaction ends the delivery and starts what follows from it, so neither happens twice. */
static int record(struct change *change, bool closed, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	struct db *db = change->engine->db;
	int stale;

	if (transaction_begin(&transaction, db, DURABLE, err) < 0 ||
	    work_hold(db, change->work, err) < 0 || (stale = supersede(change, closed, err)) < 0)
		return -1;
	if (!stale && change->notice) {
		if (change->request.tasks.len && submit(change, err) < 0)
			return -1;
		change->check.repo = repo_save(&change->repo);
		change->check.notice = json_text(change->notice);
		if (check_start(change->engine, &change->check, err) < 0)
			return -1;
	}
	return work_finish(db, change->work, err) < 0 ? -1 : transaction_commit(&transaction, err);
}

int pull_handle(void *engine, const struct work *work, int64_t *wait_ms, struct error *err)
{
	auto_with(change_release) struct change change = { engine, work,
							   json_restore(work->payload) };
	const json_t *fields = change.fields;
	bool closed = streq(field_text(fields, "action"), "closed");
	int wanted;

	(void)wait_ms;
	change.repo = (struct repo){ change.engine->github, field_number(fields, "repository.id"),
				     field_number(fields, "installation.id"),
				     xstrdup(field_text(fields, "repository.full_name")) };
	change.check = (struct check){
		.id = id_new("run_"),
		.repo_id = change.repo.id,
		.pull = field_number(fields, "pull_request.number"),
		.head = xstrdup(head_of(fields)),
		.event_ms = parse_timestamp(field_text(fields, "pull_request.updated_at")),
	};
	if (closed || field_number(fields, "pull_request.draft"))
		return record(&change, closed, err);
	/* Nothing runs unless its result can be shown. */
	if (auth_require(&change.repo, "checks:write", err) < 0)
		return -1;
	if ((wanted = decide(&change, err)) < 0 && err->retry_ms)
		return -1;
	if (wanted < 0)
		refuse(&change, err);
	if (wanted == 0)
		log_info("no 'pull_request' tasks on the default branch", "repo", change.repo.name);
	return record(&change, false, err);
}
