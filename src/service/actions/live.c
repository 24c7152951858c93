/* Gives a run to a runner that is waiting, and follows one whose runner has called. */
#include "actions/live.h"

#include "actions/inflow.h"
#include "actions/sharing.h"
#include "base/clock.h"
#include "base/text.h"
#include "github/repo.h"
#include "providers/actions.h"
#include "store/events.h"

/* How long a runner gets to take a job, before GitHub is turned to. */
#define TAKE_PATIENCE (3 * SECOND)

/* GitHub is then needed only to learn of a runner's death, and is asked this much less often. */
#define POLL_FACTOR 10

int live_move(const struct live *live, struct live_runner *runner, enum runner_phase phase,
	      struct error *err)
{
	int moved = runner_move(live->db, runner, phase, err);

	if (moved > 0)
		live->host->announce(live->host->context, runner->id);
	if (moved > 0 && (phase == RUNNER_DISMISSED || phase == RUNNER_ABANDONED))
		live->host->wake(live->host->context, runner->id);
	return moved;
}

/* For a run that no runner took. Its next turn starts one. */
static int start_over(struct attempt *attempt)
{
	auto_free char *kind = xstrdup(json_text_at(attempt->state, "kind"));

	json_object_clear(attempt->state);
	json_put(attempt->state, "chosen", json_true());
	json_put_text(attempt->state, "kind", kind);
	free_pointer(&attempt->html_url);
	attempt->begun = attempt->unbilled = false;
	attempt->wait_ms = 0;
	return 0;
}

static int offer(const struct live *live, struct attempt *attempt, const struct live_runner *runner,
		 const struct live_runner *wanted, struct error *err)
{
	int offered;

	actions_join(attempt, runner->github_run);
	replace_string(&attempt->html_url, runner->html_url);
	if (attempt->save(attempt, err) < 0 ||
	    (offered = runner_offer(live->db, runner, wanted, err)) < 0)
		return -1;
	attempt->wait_ms = TAKE_PATIENCE;
	if (offered) {
		live->host->announce(live->host->context, runner->id);
		return 0;
	}
	start_over(attempt);
	json_object_del(attempt->state, "chosen");
	return 0;
}

/* Idle runners are jobs too, to GitHub. */
static int make_room(const struct live *live, const struct repo *repo, struct error *err)
{
	auto_free char *account = repo_account(repo->name);
	auto_live_runner struct live_runner runner = { 0 };
	int found = runner_load_surplus(live->db, account, live->provider.capacity, &runner, err);

	return found <= 0 ? found : live_move(live, &runner, RUNNER_DISMISSED, err);
}

static int choose_runner(struct live *live, struct attempt *attempt, struct error *err)
{
	auto_live_runner struct live_runner runner = { 0 }, wanted = {
		.repo_id = attempt->repo->id,
		.created_ms = now_ms() - live->config->actions.lifetime,
		.job = xstrdup(attempt->job->id),
		.commit = xstrdup(attempt->job->commit),
		.workspace = xstrdup(attempt->workspace),
	};
	int found = 0;

	if (sharing_kind(live->db, attempt->repo, attempt->job, &wanted.kind, err) < 0 ||
	    (wanted.kind && (found = runner_load_idle(live->db, &wanted, &runner, err)) < 0) ||
	    (!found && make_room(live, attempt->repo, err) < 0))
		return -1;
	json_put(attempt->state, "chosen", json_true());
	json_put_text(attempt->state, "kind", wanted.kind);
	return found ? offer(live, attempt, &runner, &wanted, err)
		     : live->plain->advance(live->plain, attempt, err);
}

/* A runner starts a job only once it has been moved on from here, so to withdraw one is safe. */
static int await_taking(const struct live *live, struct attempt *attempt,
			struct live_runner *runner, struct error *err)
{
	int64_t left = runner->since_ms + TAKE_PATIENCE - now_ms();
	int moved;

	attempt->wait_ms = left > 0 && !attempt->cancelled ? left : 0;
	if (attempt->wait_ms)
		return 0;
	moved = live_move(live, runner, left > 0 ? RUNNER_IDLE : RUNNER_DISMISSED, err);
	return moved <= 0 ? moved : start_over(attempt);
}

static int ask_github(struct live *live, struct attempt *attempt, struct error *err)
{
	int status = live->plain->advance(live->plain, attempt, err);

	if (json_number_at(attempt->state, "completed_ms"))
		json_object_del(attempt->state, "live");
	return status;
}

static int follow_runner(struct live *live, struct attempt *attempt, struct live_runner *runner,
			 struct error *err)
{
	if (json_number_at(attempt->state, "completed_ms"))
		return ask_github(live, attempt, err);
	json_put(attempt->state, "live", json_true());
	actions_note_running(attempt);
	if (attempt->cancelled && runner->phase == RUNNER_BUSY &&
	    live_move(live, runner, RUNNER_CANCELLING, err) < 0)
		return -1;
	if (attempt->cancelled)
		attempt->wait_ms = CANCEL_PATIENCE - attempt_age(attempt, "cancel_ms");
	else
		attempt->wait_ms = POLL_FACTOR * live->config->actions.poll_interval -
				   attempt_age(attempt, "polled_ms");
	if (attempt->wait_ms > 0)
		return 0;
	json_object_del(attempt->state, "polled_ms");
	return ask_github(live, attempt, err);
}

static int accept_delivery(struct attempt *attempt)
{
	if (!json_number_at(attempt->state, "completed_ms"))
		json_put(attempt->state, "live", json_true());
	json_put(attempt->state, "delivered", json_true());
	attempt->over = true;
	return 0;
}

/* The runner is read first: by the time that it has another job, this one's end is stored. */
static int live_advance(struct provider *self, struct attempt *attempt, struct error *err)
{
	struct live *live = (struct live *)self;
	auto_live_runner struct live_runner runner = { 0 };
	int found, ended;

	if (!attempt->begun)
		return !live->config->actions.live || json_flag_at(attempt->state, "chosen")
			       ? ask_github(live, attempt, err)
			       : choose_runner(live, attempt, err);
	attempt->unbilled = json_flag_at(attempt->state, "guest");
	if ((found = runner_load_by_job(live->db, attempt->job->id, &runner, err)) < 0 ||
	    (ended = events_have_ended(live->db, attempt->job->id, err)) < 0)
		return -1;
	if (ended && (found || live->config->actions.live))
		return accept_delivery(attempt);
	if (found && runner.phase == RUNNER_OFFERED)
		return await_taking(live, attempt, &runner, err);
	if (found && runner.phase >= RUNNER_BUSY)
		return follow_runner(live, attempt, &runner, err);
	return attempt->unbilled ? start_over(attempt) : ask_github(live, attempt, err);
}

static int live_clean(struct provider *self, struct attempt *attempt, struct error *err)
{
	struct live *live = (struct live *)self;
	auto_live_runner struct live_runner runner = { 0 };
	int found = runner_load_by_job(live->db, attempt->job->id, &runner, err);

	inflow_forget(live, attempt->job->id);
	if (found < 0 || (runner.phase != RUNNER_IDLE && runner.phase != RUNNER_DISMISSED &&
			  live_move(live, &runner, RUNNER_ABANDONED, err) < 0))
		return -1;
	return live->plain->clean(live->plain, attempt, err);
}

static void live_destroy(struct provider *self)
{
	struct live *live = (struct live *)self;

	inflow_forget(live, NULL);
	oidc_release(&live->oidc);
	live->plain->destroy(live->plain);
	free(live);
}

struct live *live_new(const struct config *config, const struct provider_host *host,
		      struct github *github, struct db *db)
{
	struct provider *plain = actions_provider_new(config, host);
	struct live *live = xcalloc(1, sizeof(*live));

	*live = (struct live){
		.provider = *plain,
		.plain = plain,
		.config = config,
		.host = host,
		.github = github,
		.db = db,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	live->provider.keeps_trees = config->actions.live;
	live->provider.advance = live_advance;
	live->provider.clean = live_clean;
	live->provider.destroy = live_destroy;
	oidc_init(&live->oidc, &config->github);
	return live;
}
