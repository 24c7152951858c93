#include "actions/warm_poll.h"

#include <sys/param.h>

#include "actions/plain.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "github/repo.h"
#include "store/runs.h"

#define BILLING_INTERVAL (20 * SECOND)

/* After it has been told to leave. */
#define CANCEL_AFTER (2 * MINUTE)
#define FORGET_AFTER (10 * MINUTE)

static int64_t minutes_so_far(const struct warm_runner *runner, int64_t until)
{
	return 1 + (until - runner->created_ms) / MINUTE;
}

/* Nothing wakes this when a runner falls idle, so it looks at least once in that time. */
static int keep_or_dismiss(const struct actions *actions, struct warm_runner *runner,
			   int64_t *wait_ms, struct error *err)
{
	const struct actions_config *config = &actions->config->actions;
	int64_t now = now_ms();
	int64_t left =
		MIN(runner->since_ms + config->idle, runner->created_ms + config->lifetime) - now;

	*wait_ms = MIN(runner->phase == WARM_RUNNER_IDLE ? left : config->idle, BILLING_INTERVAL);
	if (runner->phase == WARM_RUNNER_IDLE && left <= 0) {
		*wait_ms = 0;
		return warm_move(actions, runner, WARM_RUNNER_DISMISSED, err) < 0 ? -1 : 0;
	}
	return warm_runner_bill(actions->db, runner, minutes_so_far(runner, now), err);
}

/* As when its run ended while its token was being checked. It would be billed for ever. */
static int abandon_if_forgotten(const struct actions *actions, struct warm_runner *runner,
				struct error *err)
{
	auto_run struct run run = { 0 };
	int found;

	if (runner->phase != WARM_RUNNER_BUSY && runner->phase != WARM_RUNNER_CANCELLING)
		return 0;
	if ((found = run_load(actions->db, runner->job, &run, err)) < 0)
		return -1;
	return found && !run_is_done(&run) ? 0
					   : warm_move(actions, runner, WARM_RUNNER_ABANDONED, err);
}

/* A run whose events were delivered was counted as one minute when it was done. */
static void note_cost(const struct actions *actions, const struct warm_runner *runner,
		      int64_t minutes)
{
	auto_run struct run first = { 0 };
	auto_json json_t *state = NULL;
	struct error ignored;

	log_info("runner gone", "runner", runner->id, "minutes", number_text(minutes).text);
	run_load(actions->db, runner->first_run, &first, &ignored);
	state = json_restore(first.provider_state);
	if (json_flag_at(state, "delivered"))
		actions->host->note_minutes(actions->host->context, minutes - 1);
}

static int settle(const struct actions *actions, const struct warm_runner *runner, int64_t *wait_ms,
		  struct error *err)
{
	int64_t waited = now_ms() - runner->since_ms, minutes = 0;
	auto_repo struct repo repo = { 0 };
	int deleted;

	*wait_ms = actions->config->actions.poll_interval + waited / 2;
	repo_restore(actions->github, runner->repo, &repo);
	if (actions_bill(&repo, runner->github_run, &minutes, err) < 0 && waited < FORGET_AFTER)
		return err->retry_ms ? -1 : 0;
	if (!minutes && waited < FORGET_AFTER)
		return waited < CANCEL_AFTER ? 0 : actions_cancel(&repo, runner->github_run, err);
	minutes = minutes ? minutes : minutes_so_far(runner, runner->since_ms);
	/* In this order, as a run that is not done may yet write its own figure. */
	if ((deleted = warm_runner_delete(actions->db, runner, err)) < 0 ||
	    warm_runner_bill(actions->db, runner, minutes, err) < 0)
		return -1;
	if (!deleted)
		return 0;
	note_cost(actions, runner, minutes);
	*wait_ms = WORK_DONE;
	return 0;
}

int warm_runner_poll(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct actions *actions = context;
	auto_warm_runner struct warm_runner runner = { 0 };
	int found = warm_runner_load(actions->db, work->subject, &runner, err);

	if (found <= 0)
		return found;
	if (abandon_if_forgotten(actions, &runner, err) < 0)
		return -1;
	if (runner.phase == WARM_RUNNER_DISMISSED || runner.phase == WARM_RUNNER_ABANDONED)
		return settle(actions, &runner, wait_ms, err);
	return keep_or_dismiss(actions, &runner, wait_ms, err);
}
