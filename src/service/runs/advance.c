#include "runs/advance.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "runs/admit.h"
#include "runs/approval.h"
#include "runs/finish.h"
#include "runs/workspace_runs.h"
#include "store/nodes.h"
#include "store/tokens.h"

/* How many times as many failures a run may meet once its job may be running. */
#define BEGUN_PATIENCE 5

static int admit(struct turn *turn, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	struct db *db = turn->engine->db;

	if (admit_run(turn->engine, &turn->run, &turn->job_text, err) < 0 ||
	    turn_begin(turn, &transaction, LAZY, err) < 0 ||
	    run_put_text(db, turn->run.id, "job", &turn->job_text, err) < 0 ||
	    run_update(db, &turn->run, err) < 0 || transaction_commit(&transaction, err) < 0)
		return -1;
	return turn_open_job(turn, err);
}

static int enter_lane(struct turn *turn, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	if (turn_begin(turn, &transaction, LAZY, err) < 0 ||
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
			err, ERR_OVER_BUDGET,
			"'%s' has used its %s minutes of Actions for today; run it again after midnight UTC, or raise limits.daily_minutes",
			turn->run.repo_name, number_text(budget).text);
	return 0;
}

/* Once it is approved, the run is stored as queued, and so takes its place in any line. */
static int await_approval(struct turn *turn, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	int approved = approval_check(turn->engine, &turn->run, &turn->provider_run.wait_ms, err);

	if (approved <= 0)
		return approved;
	replace_string(&turn->run.state, "queued");
	turn->provider_run.wait_ms = 0;
	if (turn_begin(turn, &transaction, LAZY, err) < 0 ||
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

/* Ends the attempt of a run that should not be carried any further. */
static int end_if_moot(struct turn *turn, struct error *err)
{
	struct provider_run *provider_run = &turn->provider_run;
	int stands;

	/* Even one that was only queued may have run since, and left us no trace. */
	if (turn->run.restored)
		return provider_run_end(
			provider_run, ENDING_LOST, "restored",
			"the run was unfinished in the backup that the service was restored from, so its outcome is unknown; run it again if that is safe");
	if (provider_run->begun)
		return 0;
	if (provider_run->cancelled)
		return provider_run_end_cancelled(provider_run);
	if ((stands = owner_stands(turn, err)) < 0)
		return -1;
	if (!stands)
		return provider_run_end(provider_run, ENDING_CANCELLED, "token_revoked",
					"the run's token was revoked before it started");
	if (now_ms() >= provider_run->queue_deadline)
		return provider_run_end(
			provider_run, ENDING_NOT_STARTED, "queue_timeout",
			"the run waited for %s without starting (limits.queue_timeout); run it again, or let more run at once",
			duration_text(turn->engine->config->policy.limits.queue_timeout).text);
	return 0;
}

static int carry(struct turn *turn, struct error *err)
{
	struct provider_run *provider_run = &turn->provider_run;
	int ready;

	if (end_if_moot(turn, err) < 0)
		return -1;
	if (provider_run->over)
		return 0;
	if (engine_provider(turn->engine, turn->run.provider, &turn->provider, err) < 0)
		return -1;
	if (turn->run.repo_name && !turn->engine->github)
		return error_set(err, ERR_NOT_CONFIGURED, "the service no longer has a GitHub App");
	provider_run->wait_ms = MAX(provider_run->queue_deadline - now_ms(), 0);
	/* A run that awaits approval holds up no other. */
	if (turn->run.workspace && !provider_run->begun && !streq(turn->run.state, AWAITING) &&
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
	if (turn->provider->on_github && !provider_run->begun && check_budget(turn, err) < 0)
		return -1;
	if (turn->run.workspace && !provider_run->begun && turn->provider->has_workspaces &&
	    workspace_require(turn->engine, turn->run.workspace, &turn->workspace, err) < 0)
		return -1;
	provider_run->runner = turn->workspace.runner;
	return turn->provider->advance(turn->provider, provider_run, err);
}

/* How many failures in a row to put up with. A job that may be running is worth more of them. */
static int64_t patience(const struct turn *turn, const struct error *fault)
{
	const struct provider_run *provider_run = &turn->provider_run;

	if (fault->retry_ms)
		return turn->engine->patience * (provider_run->begun ? BEGUN_PATIENCE : 1);
	return provider_run->begun && !provider_run->cancelled ? turn->engine->patience / 2 : 0;
}

static void consider(struct turn *turn, const struct error *fault)
{
	struct provider_run *provider_run = &turn->provider_run;

	if (!error_means_wait(fault) && turn->work->failures >= patience(turn, fault))
		(void)provider_run_end(provider_run,
				       provider_run->begun ? ENDING_LOST : ENDING_NOT_STARTED,
				       fault->code, "%s", fault->message);
}

int advance_run(void *engine, const struct work *work, int64_t *wait_ms, struct error *err)
{
	auto_turn struct turn turn = { .engine = engine, .work = work };
	int status = turn_load(&turn, err);
	struct error fault;

	if (status <= 0)
		return status;
	if (run_is_done(&turn.run))
		return finish_clean(&turn, err);
	if ((status = carry(&turn, &fault)) < 0)
		consider(&turn, &fault);
	*wait_ms = !turn.provider_run.over        ? turn.provider_run.wait_ms
		   : finish_needs_cleaning(&turn) ? 0
						  : WORK_DONE;
	if (turn.provider_run.over)
		return finish_run(&turn, err);
	if (turn_store(&turn, LAZY, err) < 0)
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
	auto_turn struct turn turn = { .engine = engine, .work = &work, .opening = opening };
	struct error fault = { 0 };
	bool started;

	if (work_add_claimed(engine->db, &work, err) < 0 || turn_load(&turn, err) < 0)
		return -1;
	started = carry(&turn, &fault) == 0 && turn.provider_run.begun;
	if (!turn.opening && error_is(&fault, ERR_STORE_FAILED) && !started) {
		*err = fault;
		return give_back(engine, &work);
	}
	/* Whatever kept it from starting, a worker will meet again and deal with. */
	if (!turn.opening) {
		pool_defer(engine->pool, &work,
			   now_ms() + (started ? turn.provider_run.wait_ms : 0));
		return 0;
	}
	if (work_defer(engine->db, &work, now_ms(), err) < 0 ||
	    transaction_commit(opening, err) < 0)
		return -1;
	pool_kick_all(engine->pool);
	return 0;
}
