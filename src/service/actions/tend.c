#include "actions/tend.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "github/repo.h"
#include "providers/actions.h"
#include "store/runs.h"

#define BILLING_INTERVAL (20 * SECOND)

/* After it has been told to leave. */
#define CANCEL_AFTER (2 * MINUTE)
#define FORGET_AFTER (10 * MINUTE)

static int64_t minutes_so_far(const struct live_runner *runner, int64_t until)
{
	return 1 + (until - runner->created_ms) / MINUTE;
}

/* Nothing wakes this when a runner falls idle, so it looks at least once in that time. */
static int keep_or_dismiss(const struct live *live, struct live_runner *runner, int64_t *wait_ms,
			   struct error *err)
{
	const struct actions_config *config = &live->config->actions;
	int64_t now = now_ms();
	int64_t left =
		MIN(runner->since_ms + config->idle, runner->created_ms + config->lifetime) - now;

	*wait_ms = MIN(runner->phase == RUNNER_IDLE ? left : config->idle, BILLING_INTERVAL);
	if (runner->phase == RUNNER_IDLE && left <= 0) {
		*wait_ms = 0;
		return live_move(live, runner, RUNNER_DISMISSED, err) < 0 ? -1 : 0;
	}
	return runner_bill(live->db, runner, minutes_so_far(runner, now), err);
}

/* As when its run ended while its token was being checked. It would be billed for ever. */
static int abandon_if_forgotten(const struct live *live, struct live_runner *runner,
				struct error *err)
{
	auto_run struct run run = { 0 };
	int found;

	if (runner->phase != RUNNER_BUSY && runner->phase != RUNNER_CANCELLING)
		return 0;
	if ((found = run_load(live->db, runner->job, &run, err)) < 0)
		return -1;
	return found && !run_is_done(&run) ? 0 : live_move(live, runner, RUNNER_ABANDONED, err);
}

/* A run whose events were delivered was counted as one minute when it was done. */
static void note_cost(const struct live *live, const struct live_runner *runner, int64_t minutes)
{
	auto_run struct run first = { 0 };
	auto_json json_t *state = NULL;
	struct error ignored;

	log_info("runner gone", "runner", runner->id, "minutes", number_text(minutes).text);
	run_load(live->db, runner->first_run, &first, &ignored);
	state = json_restore(first.provider_state);
	if (json_flag_at(state, "delivered"))
		live->host->note_minutes(live->host->context, minutes - 1);
}

static int settle(const struct live *live, const struct live_runner *runner, int64_t *wait_ms,
		  struct error *err)
{
	int64_t waited = now_ms() - runner->since_ms, minutes = 0;
	auto_repo struct repo repo = { 0 };
	int deleted;

	*wait_ms = live->config->actions.poll_interval + waited / 2;
	repo_restore(live->github, runner->repo, &repo);
	if (actions_bill(&repo, runner->github_run, &minutes, err) < 0 && waited < FORGET_AFTER)
		return err->retry_ms ? -1 : 0;
	if (!minutes && waited < FORGET_AFTER)
		return waited < CANCEL_AFTER ? 0 : actions_cancel(&repo, runner->github_run, err);
	minutes = minutes ? minutes : minutes_so_far(runner, runner->since_ms);
	/* In this order, as a run that is not done may yet write its own figure. */
	if ((deleted = runner_delete(live->db, runner, err)) < 0 ||
	    runner_bill(live->db, runner, minutes, err) < 0)
		return -1;
	if (!deleted)
		return 0;
	note_cost(live, runner, minutes);
	*wait_ms = WORK_DONE;
	return 0;
}

int live_tend(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct live *live = context;
	auto_live_runner struct live_runner runner = { 0 };
	int found = runner_load(live->db, work->subject, &runner, err);

	if (found <= 0)
		return found;
	if (abandon_if_forgotten(live, &runner, err) < 0)
		return -1;
	if (runner.phase == RUNNER_DISMISSED || runner.phase == RUNNER_ABANDONED)
		return settle(live, &runner, wait_ms, err);
	return keep_or_dismiss(live, &runner, wait_ms, err);
}
