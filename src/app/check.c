#include "app/check.h"

#include <inttypes.h>

#include "app/summary.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/report.h"
#include "github/repo.h"
#include "github/rest.h"

json_t *check_notice(const char *conclusion, const char *title, const char *message)
{
	return json_pack("{s:s, s:s, s:o}", "conclusion", conclusion, "title", title, "message",
			 json_from_text(message));
}

int check_start(struct engine *engine, const struct check *check, struct error *err)
{
	if (check_insert(engine->db, check, err) < 0 ||
	    engine_add_work(engine, CHECK_WORK, check->id, NULL, NULL, 0, err) < 0)
		return -1;
	pool_kick(engine->pool);
	return 0;
}

/* The body of a request that makes the check run say what is true now. */
static int describe(const struct engine *engine, const struct check *check, json_t **body,
		    struct error *err)
{
	auto_json json_t *notice = json_restore(check->notice);
	auto_run struct run run = { 0 };
	auto_job struct job job = { 0 };
	auto_result struct result result = { 0 };
	int found = run_load(engine->db, check->id, &run, err);

	if (found < 0 || report_job(engine->db, check->id, &job, err) < 0)
		return -1;
	if (found && run_is_done(&run) && report_result(engine->db, run.id, &job, &result, err) < 0)
		return -1;
	if (!found)
		*body = summary_of_notice(notice);
	else
		*body = run_is_done(&run) ? summary_of_result(&run, &result, notice)
					  : summary_of_job(&job);
	return 0;
}

static int save(const struct engine *engine, const struct work *work, const struct check *check,
		struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	if (transaction_begin(&transaction, engine->db, DURABLE, err) < 0 ||
	    work_hold(engine->db, work, err) < 0 || check_update(engine->db, check, err) < 0)
		return -1;
	return transaction_commit(&transaction, err);
}

/* A request whose reply was lost may have created it, and a second would stay pending for ever. */
static int look_for(const struct repo *repo, struct check *check, struct error *err)
{
	auto_free char *path = xasprintf(
		"/commits/%s/check-runs?check_name=" CHECK_NAME "&filter=all", check->head);
	auto_json json_t *all = NULL;
	const json_t *each;
	size_t i;

	if (rest_list(repo, path, "check_runs", 1000, &all, err) < 0)
		return -1;
	json_array_foreach(all, i, each)
		if (streq(json_text_at(each, "external_id"), check->id))
			check->github_id = json_number_at(each, "id");
	return 0;
}

static int publish(const struct repo *repo, struct check *check, json_t *body, struct error *err)
{
	auto_free char *path = xasprintf("/check-runs/%" PRId64, check->github_id);
	auto_json json_t *reply = NULL;

	if (check->github_id)
		return rest_send(repo, "PATCH", path, json_incref(body), NULL, err);
	json_put_text(body, "name", CHECK_NAME);
	json_put_text(body, "head_sha", check->head);
	json_put_text(body, "external_id", check->id);
	if (rest_post_once(repo, "/check-runs", json_incref(body), &reply, err) < 0)
		return -1;
	check->github_id = json_number_at(reply, "id");
	return 0;
}

/* If GitHub objects to anything in the report, the conclusion still has to arrive. */
static int publish_or_shorten(const struct repo *repo, struct check *check, json_t *body,
			      struct error *err)
{
	if (publish(repo, check, body, err) == 0)
		return 0;
	if (!error_is(err, "github_refused"))
		return -1;
	log_warning(err->message, "check", check->id);
	json_put(body, "output",
		 json_pack("{s:O, s:s}", "title", json_at(body, "output.title"), "summary",
			   "GitHub refused the full report."));
	return publish(repo, check, body, err);
}

int check_handle(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct engine *engine = context;
	auto_check struct check check = { 0 };
	auto_repo struct repo repo = { 0 };
	auto_json json_t *body = NULL;
	int found = check_load(engine->db, work->subject, &check, err);
	bool complete;

	if (found <= 0 || describe(engine, &check, &body, err) < 0)
		return found ? -1 : 0;
	complete = json_text_at(body, "conclusion");
	*wait_ms = complete ? WORK_DONE : HOUR; /* the run wakes us when it is done */
	if (check.github_id && !complete)
		return 0;
	repo_restore(engine->github, check.repo, &repo);
	if (check.asked && !check.github_id && look_for(&repo, &check, err) < 0)
		return -1;
	if (!check.asked) {
		check.asked = true;
		if (save(engine, work, &check, err) < 0)
			return -1;
	}
	if (publish_or_shorten(&repo, &check, body, err) < 0)
		return -1;
	if (complete)
		log_info("check completed", "check", check.id, "repo", repo.name, "conclusion",
			 json_text_at(body, "conclusion"));
	return save(engine, work, &check, err);
}
