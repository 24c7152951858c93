#include "engine/advance.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "engine/admit.h"
#include "engine/approval.h"
#include "engine/callback.h"
#include "engine/metrics.h"
#include "engine/report.h"
#include "engine/workspace_runs.h"
#include "github/repo.h"
#include "job/view.h"
#include "store/events.h"
#include "store/nodes.h"
#include "store/tokens.h"
#include "store/workspaces.h"
#include "verify/view.h"

/* How many times as many failures a run may meet once its job may be running. */
#define BEGUN_PATIENCE 5

struct turn {
	struct attempt attempt; /* first, so that save() can find the rest */
	struct engine *engine;
	const struct work *work;
	struct transaction *opening; /* see advance_new_run() */
	struct provider *provider;
	struct run run;
	struct buf job_text;
	struct job job;
	struct repo repo;
	struct workspace workspace; /* loaded only to start the job */
};

static void turn_release(struct turn *turn)
{
	json_decref(turn->attempt.state);
	free(turn->attempt.html_url);
	run_release(&turn->run);
	buf_release(&turn->job_text);
	job_release(&turn->job);
	repo_release(&turn->repo);
	workspace_release(&turn->workspace);
}

static int begin(struct turn *turn, struct transaction *transaction, enum durability durability,
		 struct error *err)
{
	if (transaction_begin(transaction, turn->engine->db, durability, err) < 0)
		return -1;
	return work_hold(turn->engine->db, turn->work, err);
}

/* Copies what the provider changed into the run. Returns false if that is nothing. */
static bool take_changes(struct turn *turn)
{
	const struct attempt *attempt = &turn->attempt;
	struct run *run = &turn->run;
	auto_free char *state = json_text(attempt->state);
	const char *phase = attempt->running              ? "running"
			    : streq(run->state, AWAITING) ? AWAITING
							  : "queued";
	bool same = streq(state, run->provider_state ? run->provider_state : "{}") &&
		    run->begun == attempt->begun && streq(run->state, phase) &&
		    !run->html_url == !attempt->html_url;

	replace_string(&run->provider_state, state);
	replace_string(&run->state, phase);
	replace_string(&run->html_url, attempt->html_url);
	run->begun = attempt->begun;
	if (turn->provider && turn->provider->on_github && !attempt->unbilled)
		run->minutes = attempt->minutes
				       ? attempt->minutes
				       : attempt->begun && !(attempt->over &&
							     attempt->ending == ENDING_NOT_STARTED);
	return !same;
}

/* Only the replica that began a job has its connection, or knows how far it has been read. */
static int pin(const struct turn *turn, struct error *err)
{
	if (!turn->engine->replica || !turn->provider || turn->provider->on_github)
		return 0;
	return node_pin(turn->engine->db, turn->work, turn->run.begun, err);
}

static int store_changes(struct turn *turn, enum durability durability, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	bool starts = turn->attempt.running && !streq(turn->run.state, "running");

	if (!take_changes(turn))
		return 0;
	if (begin(turn, &transaction, durability, err) < 0 ||
	    run_update(turn->engine->db, &turn->run, err) < 0 || pin(turn, err) < 0 ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	if (starts)
		metrics_note_running(turn->engine, &turn->run);
	engine_announce(turn->engine, turn->run.id, false);
	return 0;
}

static int save(struct attempt *attempt, struct error *err)
{
	struct turn *turn = (struct turn *)attempt;

	if (store_changes(turn, DURABLE, err) < 0)
		return -1;
	return turn->opening ? transaction_commit(steal(turn->opening), err) : 0;
}

static int open_job(struct turn *turn, struct error *err)
{
	if (turn->run.repo) {
		repo_restore(turn->engine->github, turn->run.repo, &turn->repo);
		turn->attempt.repo = &turn->repo;
	}
	return job_decode(&turn->job_text, &turn->job, err);
}

/* Returns 1, or 0 if the run no longer exists. */
static int load(struct turn *turn, struct error *err)
{
	struct db *db = turn->engine->db;
	const struct run *run = &turn->run;
	int found = run_load(db, turn->work->subject, &turn->run, err);

	if (found <= 0)
		return found;
	turn->attempt = (struct attempt){
		.job = &turn->job,
		.job_text = &turn->job_text,
		.workspace = run->workspace,
		.queue_deadline =
			run->created_ms + turn->engine->config->policy.limits.queue_timeout,
		.cancelled = run->cancelled,
		.state = json_restore(run->provider_state),
		.begun = run->begun,
		.running = streq(run->state, "running"),
		.html_url = xstrdup(run->html_url),
		.save = save,
	};
	if ((found = run_get_text(db, run->id, "job", &turn->job_text, err)) < 0 ||
	    (found && open_job(turn, err) < 0))
		return -1;
	return events_count(db, run->id, &turn->attempt.stored_events, err) < 0 ? -1 : 1;
}

static int admit(struct turn *turn, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	struct db *db = turn->engine->db;

	if (admit_run(turn->engine, &turn->run, &turn->job_text, err) < 0 ||
	    begin(turn, &transaction, LAZY, err) < 0 ||
	    run_put_text(db, turn->run.id, "job", &turn->job_text, err) < 0 ||
	    run_update(db, &turn->run, err) < 0 || transaction_commit(&transaction, err) < 0)
		return -1;
	return open_job(turn, err);
}

static int enter_lane(struct turn *turn, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	if (begin(turn, &transaction, LAZY, err) < 0 ||
	    lane_enter(turn->engine->db, &turn->run, turn->provider->capacity, err) < 0)
		return -1;
	return transaction_commit(&transaction, err);
}

static int check_budget(const struct turn *turn, struct error *err)
{
	int64_t budget = turn->engine->config->policy.limits.daily_minutes, now = now_ms(), used;

	if (run_minutes(turn->engine->db, turn->run.repo_id, now - now % DAY, &used, err) < 0)
		return -1;
	if (used >= budget)
		return error_set(
			err, "over_budget",
			"'%s' has used its %s minutes of Actions for today; run it again after midnight UTC, or raise limits.daily_minutes",
			turn->run.repo_name, number_text(budget).text);
	return 0;
}

/* Once it is approved, the run is stored as queued, and so takes its place in any line. */
static int await_approval(struct turn *turn, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	int approved = approval_check(turn->engine, &turn->run, &turn->attempt.wait_ms, err);

	if (approved <= 0)
		return approved;
	replace_string(&turn->run.state, "queued");
	turn->attempt.wait_ms = 0;
	if (begin(turn, &transaction, LAZY, err) < 0 ||
	    run_update(turn->engine->db, &turn->run, err) < 0 ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	engine_announce(turn->engine, turn->run.id, false);
	return 0;
}

/* Returns 1 unless a token asked for the run, and has since been revoked. */
static int owner_stands(const struct turn *turn, struct error *err)
{
	const char *owner = turn->run.owner;

	return after_prefix(owner, TOKEN_ID_PREFIX) ? token_exists(turn->engine->db, owner, err)
						    : 1;
}

static int carry(struct turn *turn, struct error *err)
{
	struct attempt *attempt = &turn->attempt;
	int64_t left = attempt->queue_deadline - now_ms();
	int ready;

	/* Even one that was only queued may have run since, and left us no trace. */
	if (turn->run.restored)
		return attempt_end(
			attempt, ENDING_LOST, "restored",
			"the run was unfinished in the backup that the service was restored from, so its outcome is unknown; run it again if that is safe");
	if (attempt->cancelled && !attempt->begun)
		return attempt_end_cancelled(attempt);
	if (!attempt->begun && (ready = owner_stands(turn, err)) <= 0)
		return ready < 0 ? -1
				 : attempt_end(attempt, ENDING_CANCELLED, "token_revoked",
					       "the run's token was revoked before it started");
	if (left <= 0 && !attempt->begun)
		return attempt_end(
			attempt, ENDING_NOT_STARTED, "queue_timeout",
			"the run waited for %s without starting (limits.queue_timeout); run it again, or let more run at once",
			duration_text(turn->engine->config->policy.limits.queue_timeout).text);
	if (engine_provider(turn->engine, turn->run.provider, &turn->provider, err) < 0)
		return -1;
	if (turn->run.repo_name && !turn->engine->github)
		return error_set(err, "not_configured", "the service no longer has a GitHub App");
	attempt->wait_ms = left;
	/* A run that awaits approval holds up no other. */
	if (turn->run.workspace && !attempt->begun && !streq(turn->run.state, AWAITING) &&
	    (ready = workspace_await_turn(turn->engine, &turn->run, err)) <= 0)
		return ready;
	if (turn->job_text.len == 0 && admit(turn, err) < 0)
		return -1;
	if (streq(turn->run.state, AWAITING))
		return await_approval(turn, err);
	if (turn->run.slot != SLOT_HELD && enter_lane(turn, err) < 0)
		return -1;
	if (turn->run.slot != SLOT_HELD)
		return 0;
	if (turn->provider->on_github && !attempt->begun && check_budget(turn, err) < 0)
		return -1;
	if (turn->run.workspace && !attempt->begun && turn->provider->has_workspaces &&
	    workspace_require(turn->engine, turn->run.workspace, &turn->workspace, err) < 0)
		return -1;
	attempt->runner = turn->workspace.runner;
	return turn->provider->advance(turn->provider, attempt, err);
}

/* How many failures in a row to put up with. A job that may be running is worth more of them. */
static int64_t patience(const struct turn *turn, const struct error *fault)
{
	const struct attempt *attempt = &turn->attempt;

	if (fault->retry_ms)
		return turn->engine->patience * (attempt->begun ? BEGUN_PATIENCE : 1);
	return attempt->begun && !attempt->cancelled ? turn->engine->patience / 2 : 0;
}

static void consider(struct turn *turn, const struct error *fault)
{
	struct attempt *attempt = &turn->attempt;

	if (!error_means_wait(fault) && turn->work->failures >= patience(turn, fault))
		(void)attempt_end(attempt, attempt->begun ? ENDING_LOST : ENDING_NOT_STARTED,
				  fault->code, "%s", fault->message);
}

static bool left_something(const struct attempt *attempt)
{
	return attempt->begun || json_flag_at(attempt->state, NEEDS_CLEANING);
}

static bool needs_cleaning(const struct turn *turn)
{
	return left_something(&turn->attempt) && (!turn->provider || turn->provider->clean);
}

static int store_result(struct turn *turn, const json_t *view, const struct buf *closing,
			int64_t last, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_json json_t *summary = view_summary(view);
	auto_free char *text = json_text(view), *lane = steal(turn->run.lane);
	struct db *db = turn->engine->db;
	struct run *run = &turn->run;

	take_changes(turn);
	replace_string(&run->state, "done");
	run->summary = json_text(summary);
	replace_string(&run->ending, json_text_at(summary, "ending"));
	replace_string(&run->outcome,
		       streq(run->ending, "exited") && json_number_at(summary, "exit_code") == 0
			       ? "passed"
			       : "failed");
	run->finished_ms = now_ms();
	if (begin(turn, &transaction, DURABLE, err) < 0 ||
	    (closing->len && events_append(db, run->id, closing, last, err) < 0) ||
	    run_put_text(db, run->id, "result", &(struct buf){ text, strlen(text) }, err) < 0 ||
	    run_update(db, run, err) < 0 ||
	    lane_fill(db, lane, turn->provider ? turn->provider->capacity : 1, err) < 0 ||
	    (run->workspace && workspace_end_turn(db, run->workspace, run->id, err) < 0) ||
	    (!needs_cleaning(turn) && work_finish(db, turn->work, err) < 0) ||
	    work_wake(db, run->id, err) < 0 ||
	    (run->callback_url && engine_add_work(turn->engine, CALLBACK_WORK, run->id,
						  run->repo_name, NULL, 0, err) < 0))
		return -1;
	return transaction_commit(&transaction, err);
}

/* Without a job, only the request knows which fixes are owed a verdict. */
static int add_untried(const struct turn *turn, json_t *view, struct error *err)
{
	auto_buf struct buf text = { 0 };
	auto_json json_t *request = NULL;

	if (run_get_text(turn->engine->db, turn->run.id, "request", &text, err) < 0)
		return -1;
	request = json_restore(text.data);
	verify_view_untried(view, request);
	return 0;
}

static int finish(struct turn *turn, struct error *err)
{
	auto_result struct result result = { 0 };
	auto_buf struct buf closing = { 0 };
	auto_json json_t *view = NULL;

	if (approval_withdraw(turn->engine, &turn->run, err) < 0 ||
	    report_result(turn->engine->db, turn->run.id, &turn->job, &result, err) < 0)
		return -1;
	result_close(&result, turn->attempt.ending, &turn->attempt.reason, &closing);
	view = verify_view(&result);
	if (turn->attempt.begun)
		workspace_bring_back(turn->engine, &turn->run, &result, view);
	if ((turn->job.step_count == 0 && add_untried(turn, view, err) < 0) ||
	    store_result(turn, view, &closing, result.events, err) < 0)
		return -1;
	metrics_note_done(turn->engine, &turn->run, view);
	engine_announce(turn->engine, turn->run.id, true);
	pool_kick_all(turn->engine->pool);
	log_info("run done", "run", turn->run.id, "ending", json_text_at(view, "ending"), "reason",
		 json_text_at(view, "reason.code"));
	return 0;
}

static int clean(struct turn *turn, struct error *err)
{
	if (!left_something(&turn->attempt))
		return 0;
	if (engine_provider(turn->engine, turn->run.provider, &turn->provider, err) < 0)
		return -1;
	return turn->provider->clean ? turn->provider->clean(turn->provider, &turn->attempt, err)
				     : 0;
}

int advance_run(void *engine, const struct work *work, int64_t *wait_ms, struct error *err)
{
	auto_with(turn_release) struct turn turn = { .engine = engine, .work = work };
	int status = load(&turn, err);
	struct error fault;

	if (status <= 0)
		return status;
	if (run_is_done(&turn.run))
		return clean(&turn, err);
	if ((status = carry(&turn, &fault)) < 0)
		consider(&turn, &fault);
	*wait_ms = !turn.attempt.over      ? turn.attempt.wait_ms
		   : needs_cleaning(&turn) ? 0
					   : WORK_DONE;
	if (turn.attempt.over)
		return finish(&turn, err);
	if (store_changes(&turn, LAZY, err) < 0)
		return -1;
	if (status < 0)
		*err = fault;
	return status;
}

/* For a commit that failed. Among replicas it may have been stored even so, lease and all. */
static int give_back(struct engine *engine, const struct work *work)
{
	if (engine->replica)
		pool_disown(engine->pool, work->generation);
	return -1;
}

int advance_new_run(struct engine *engine, const char *id, struct transaction *opening,
		    struct error *err)
{
	auto_work struct work work = {
		.kind = xstrdup(RUN_WORK),
		.subject = xstrdup(id),
		.account = xstrdup(""),
		.generation = engine->replica ? node_generation() : 0,
	};
	auto_with(turn_release) struct turn turn = { .engine = engine,
						     .work = &work,
						     .opening = opening };
	struct error fault = { 0 };
	bool started;

	if (work_add_claimed(engine->db, &work, err) < 0 || load(&turn, err) < 0)
		return -1;
	started = carry(&turn, &fault) == 0 && turn.attempt.begun;
	if (!turn.opening && error_is(&fault, "store_failed") && !started) {
		*err = fault;
		return give_back(engine, &work);
	}
	/* Whatever kept it from starting, a worker will meet again and deal with. */
	if (!turn.opening) {
		pool_defer(engine->pool, &work, now_ms() + (started ? turn.attempt.wait_ms : 0));
		return 0;
	}
	if (work_defer(engine->db, &work, now_ms(), err) < 0 ||
	    transaction_commit(opening, err) < 0)
		return -1;
	pool_kick_all(engine->pool);
	return 0;
}
