/* Gives a run to a runner that is waiting, and follows one whose runner has called. */
#include "actions/actions.h"

#include "actions/plain.h"
#include "actions/sharing.h"
#include "actions/warm_events.h"
#include "base/clock.h"
#include "base/text.h"
#include "github/repo.h"
#include "store/events.h"

/* How long a runner gets to take a job, before GitHub is turned to. */
#define TAKE_PATIENCE (3 * SECOND)

/* GitHub is then needed only to learn of a runner's death, and is asked this much less often. */
#define POLL_FACTOR 10

int warm_move(const struct actions *actions, struct warm_runner *runner,
	      enum warm_runner_phase phase, struct error *err)
{
	int moved = warm_runner_move(actions->db, runner, phase, err);

	if (moved > 0)
		actions->host->announce(actions->host->context, runner->id);
	if (moved > 0 && (phase == WARM_RUNNER_DISMISSED || phase == WARM_RUNNER_ABANDONED))
		actions->host->wake(actions->host->context, runner->id);
	return moved;
}

/* For a run that no runner took. Its next turn starts one. */
static int start_over(struct provider_run *provider_run)
{
	auto_free char *kind = xstrdup(json_text_at(provider_run->state, "kind"));

	json_object_clear(provider_run->state);
	json_put(provider_run->state, "chosen", json_true());
	json_put_text(provider_run->state, "kind", kind);
	free_pointer(&provider_run->html_url);
	provider_run->begun = provider_run->unbilled = false;
	provider_run->wait_ms = 0;
	return 0;
}

static int offer(const struct actions *actions, struct provider_run *provider_run,
		 const struct warm_runner *runner, const struct warm_runner *wanted,
		 struct error *err)
{
	int offered;

	actions_join(provider_run, runner->github_run);
	replace_string(&provider_run->html_url, runner->html_url);
	if (provider_run->save(provider_run, err) < 0 ||
	    (offered = warm_runner_offer(actions->db, runner, wanted, err)) < 0)
		return -1;
	provider_run->wait_ms = TAKE_PATIENCE;
	if (offered) {
		actions->host->announce(actions->host->context, runner->id);
		return 0;
	}
	start_over(provider_run);
	json_object_del(provider_run->state, "chosen");
	return 0;
}

/* Idle runners are jobs too, to GitHub. */
static int make_room(const struct actions *actions, const struct repo *repo, struct error *err)
{
	auto_free char *account = repo_account(repo->name);
	auto_warm_runner struct warm_runner runner = { 0 };
	int found = warm_runner_load_surplus(actions->db, account, actions->provider.capacity,
					     &runner, err);

	return found <= 0 ? found : warm_move(actions, &runner, WARM_RUNNER_DISMISSED, err);
}

static int choose_runner(struct actions *actions, struct provider_run *provider_run,
			 struct error *err)
{
	auto_warm_runner struct warm_runner runner = { 0 }, wanted = {
		.repo_id = provider_run->repo->id,
		.created_ms = now_ms() - actions->config->actions.lifetime,
		.job = xstrdup(provider_run->job->id),
		.commit = xstrdup(provider_run->job->commit),
		.workspace = xstrdup(provider_run->workspace),
	};
	int found = 0;

	if (sharing_kind(actions->db, provider_run->repo, provider_run->job, &wanted.kind, err) <
		    0 ||
	    (wanted.kind &&
	     (found = warm_runner_load_idle(actions->db, &wanted, &runner, err)) < 0) ||
	    (!found && make_room(actions, provider_run->repo, err) < 0))
		return -1;
	json_put(provider_run->state, "chosen", json_true());
	json_put_text(provider_run->state, "kind", wanted.kind);
	return found ? offer(actions, provider_run, &runner, &wanted, err)
		     : actions->plain->advance(actions->plain, provider_run, err);
}

/* A runner starts a job only once it has been moved on from here, so to withdraw one is safe. */
static int await_taking(const struct actions *actions, struct provider_run *provider_run,
			struct warm_runner *runner, struct error *err)
{
	int64_t left = runner->since_ms + TAKE_PATIENCE - now_ms();
	int moved;

	provider_run->wait_ms = left > 0 && !provider_run->cancelled ? left : 0;
	if (provider_run->wait_ms)
		return 0;
	moved = warm_move(actions, runner, left > 0 ? WARM_RUNNER_IDLE : WARM_RUNNER_DISMISSED,
			  err);
	return moved <= 0 ? moved : start_over(provider_run);
}

static int ask_github(struct actions *actions, struct provider_run *provider_run, struct error *err)
{
	int status = actions->plain->advance(actions->plain, provider_run, err);

	if (json_number_at(provider_run->state, "completed_ms"))
		json_object_del(provider_run->state, "live");
	return status;
}

static int follow_runner(struct actions *actions, struct provider_run *provider_run,
			 struct warm_runner *runner, struct error *err)
{
	if (json_number_at(provider_run->state, "completed_ms"))
		return ask_github(actions, provider_run, err);
	json_put(provider_run->state, "live", json_true());
	actions_note_running(provider_run);
	if (provider_run->cancelled && runner->phase == WARM_RUNNER_BUSY &&
	    warm_move(actions, runner, WARM_RUNNER_CANCELLING, err) < 0)
		return -1;
	if (provider_run->cancelled)
		provider_run->wait_ms =
			CANCEL_PATIENCE - provider_run_age(provider_run, "cancel_ms");
	else
		provider_run->wait_ms = POLL_FACTOR * actions->config->actions.poll_interval -
					provider_run_age(provider_run, "polled_ms");
	if (provider_run->wait_ms > 0)
		return 0;
	json_object_del(provider_run->state, "polled_ms");
	return ask_github(actions, provider_run, err);
}

static int accept_delivery(struct provider_run *provider_run)
{
	if (!json_number_at(provider_run->state, "completed_ms"))
		json_put(provider_run->state, "live", json_true());
	json_put(provider_run->state, "delivered", json_true());
	provider_run->over = true;
	return 0;
}

/* The runner is read first: by the time that it has another job, this one's end is stored. */
static int live_advance(struct provider *self, struct provider_run *provider_run, struct error *err)
{
	struct actions *actions = (struct actions *)self;
	auto_warm_runner struct warm_runner runner = { 0 };
	int found, ended;

	if (!provider_run->begun)
		return !actions->config->actions.live || json_flag_at(provider_run->state, "chosen")
			       ? ask_github(actions, provider_run, err)
			       : choose_runner(actions, provider_run, err);
	provider_run->unbilled = json_flag_at(provider_run->state, "guest");
	if ((found = warm_runner_load_by_job(actions->db, provider_run->job->id, &runner, err)) <
		    0 ||
	    (ended = events_have_ended(actions->db, provider_run->job->id, err)) < 0)
		return -1;
	if (ended && (found || actions->config->actions.live))
		return accept_delivery(provider_run);
	if (found && runner.phase == WARM_RUNNER_OFFERED)
		return await_taking(actions, provider_run, &runner, err);
	if (found && runner.phase >= WARM_RUNNER_BUSY)
		return follow_runner(actions, provider_run, &runner, err);
	return provider_run->unbilled ? start_over(provider_run)
				      : ask_github(actions, provider_run, err);
}

static int live_clean(struct provider *self, struct provider_run *provider_run, struct error *err)
{
	struct actions *actions = (struct actions *)self;
	auto_warm_runner struct warm_runner runner = { 0 };
	int found = warm_runner_load_by_job(actions->db, provider_run->job->id, &runner, err);

	warm_events_forget(actions, provider_run->job->id);
	if (found < 0 ||
	    (runner.phase != WARM_RUNNER_IDLE && runner.phase != WARM_RUNNER_DISMISSED &&
	     warm_move(actions, &runner, WARM_RUNNER_ABANDONED, err) < 0))
		return -1;
	return actions->plain->clean(actions->plain, provider_run, err);
}

static void live_destroy(struct provider *self)
{
	struct actions *actions = (struct actions *)self;

	warm_events_forget(actions, NULL);
	oidc_release(&actions->oidc);
	actions->plain->destroy(actions->plain);
	free(actions);
}

struct actions *actions_new(const struct config *config, const struct provider_host *host,
			    struct github *github, struct db *db)
{
	struct provider *plain = actions_provider_new(config, host);
	struct actions *actions = xcalloc(1, sizeof(*actions));

	*actions = (struct actions){
		.provider = *plain,
		.plain = plain,
		.config = config,
		.host = host,
		.github = github,
		.db = db,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	actions->provider.keeps_trees = config->actions.live;
	actions->provider.advance = live_advance;
	actions->provider.clean = live_clean;
	actions->provider.destroy = live_destroy;
	oidc_init(&actions->oidc, &config->github);
	return actions;
}
