#include "runs/finish.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "job/view.h"
#include "runs/approval.h"
#include "runs/callback.h"
#include "runs/metrics.h"
#include "runs/observations.h"
#include "runs/workspace_runs.h"
#include "store/events.h"
#include "verify/judge.h"
#include "verify/view.h"

static bool left_something(const struct provider_run *provider_run)
{
	return provider_run->begun || json_flag_at(provider_run->state, NEEDS_CLEANING);
}

bool finish_needs_cleaning(const struct turn *turn)
{
	return left_something(&turn->provider_run) && (!turn->provider || turn->provider->clean);
}

/* A run that ends early may hold a slot, though its turn never got as far as its provider. */
static int64_t capacity_of(const struct turn *turn)
{
	struct provider *provider;
	struct error ignored;

	if (engine_provider(turn->engine, turn->run.provider, &provider, &ignored) < 0)
		return 1;
	return provider->capacity;
}

static int store_result(struct turn *turn, const json_t *view, const struct buf *closing,
			int64_t last, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_json json_t *summary = view_summary(view);
	auto_free char *text = json_text(view), *lane = steal(turn->run.lane);
	struct db *db = turn->engine->db;
	struct run *run = &turn->run;

	turn_take_changes(turn);
	replace_string(&run->state, "done");
	run->summary = json_text(summary);
	replace_string(&run->ending, json_text_at(summary, "ending"));
	replace_string(&run->outcome,
		       streq(run->ending, "exited") && json_number_at(summary, "exit_code") == 0
			       ? "passed"
			       : "failed");
	run->finished_ms = now_ms();
	if (turn_begin(turn, &transaction, DURABLE, err) < 0 ||
	    (closing->len && events_append(db, run->id, closing, last, err) < 0) ||
	    run_put_text(db, run->id, "result", &(struct buf){ text, strlen(text) }, err) < 0 ||
	    run_update(db, run, err) < 0 || lane_fill(db, lane, capacity_of(turn), err) < 0 ||
	    (run->workspace && workspace_end_turn(db, run->workspace, run->id, err) < 0) ||
	    (!finish_needs_cleaning(turn) && work_finish(db, turn->work, err) < 0) ||
	    work_wake(db, run->id, err) < 0 ||
	    (run->callback_url && engine_add_work(turn->engine, CALLBACK_WORK, run->id,
						  run->repo_name, NULL, 0, err) < 0))
		return -1;
	return transaction_commit(&transaction, err);
}

/* Without a job, only the request knows which fixes are owed a verdict. */
static int judge_without_job(const struct turn *turn, struct verdicts *verdicts, struct error *err)
{
	const char *code = turn->provider_run.reason.code;
	auto_buf struct buf text = { 0 };
	auto_json json_t *request = NULL;
	const json_t *fix;
	size_t i;

	if (run_get_text(turn->engine->db, turn->run.id, "request", &text, err) < 0)
		return -1;
	request = json_restore(text.data);
	json_array_foreach(json_at(request, "fixes"), i, fix)
		judge_untried(json_text_at(fix, "id"), code[0] ? code : "not_started", verdicts);
	return 0;
}

int finish_run(struct turn *turn, struct error *err)
{
	auto_result struct result result = { 0 };
	auto_observations struct observations observations = { 0 };
	auto_verdicts struct verdicts verdicts = { 0 };
	auto_buf struct buf closing = { 0 };
	auto_json json_t *view = NULL;
	int status;

	if (approval_withdraw(turn->engine, &turn->run, err) < 0 ||
	    observations_load(turn->engine->db, turn->run.id, &turn->job, &result, &observations,
			      err) < 0)
		return -1;
	result_close(&result, turn->provider_run.ending, &turn->provider_run.reason, &closing);
	judge_fixes(&result, &observations, &verdicts);
	if (turn->job.step_count == 0 && judge_without_job(turn, &verdicts, err) < 0)
		return -1;
	view = verify_view(&result, &observations, &verdicts);
	if (turn->provider_run.begun)
		workspace_bring_back(turn->engine, &turn->run, &result, view);
	if ((status = store_result(turn, view, &closing, result.events, err)) == 0)
		metrics_note_done(turn->engine, &turn->run, view, &verdicts);
	/* A commit whose reply was lost may have been made, and then nobody comes back here. */
	engine_announce(turn->engine, turn->run.id, true);
	pool_kick_all(turn->engine->pool);
	if (status < 0)
		return -1;
	log_info("run done", "run", turn->run.id, "ending", json_text_at(view, "ending"), "reason",
		 json_text_at(view, "reason.code"));
	return 0;
}

int finish_clean(struct turn *turn, struct error *err)
{
	if (!left_something(&turn->provider_run))
		return 0;
	if (engine_provider(turn->engine, turn->run.provider, &turn->provider, err) < 0)
		return -1;
	return turn->provider->clean
		       ? turn->provider->clean(turn->provider, &turn->provider_run, err)
		       : 0;
}
