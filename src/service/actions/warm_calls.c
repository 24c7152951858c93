#include "actions/warm_calls.h"

#include <string.h>

#include "actions/warm_events.h"
#include "actions/workflow.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "digest/sha256.h"
#include "github/repo.h"
#include "store/events.h"
#include "store/runs.h"
#include "wire/live.h"

static int refuse_caller(struct error *err)
{
	return error_set(err, ERR_UNAUTHORIZED, "no runner is expected for that run");
}

static int load_started_run(const struct actions *actions, const char *id, struct run *run,
			    struct error *err)
{
	int found = run_load(actions->db, id, run, err);

	if (found < 0)
		return -1;
	return found && streq(run->provider, actions->provider.name) && run->begun &&
			       !run_is_done(run)
		       ? 0
		       : refuse_caller(err);
}

static int require_claim(const json_t *claims, const char *name, const char *value,
			 struct error *err)
{
	return streq(json_text_at(claims, name), value)
		       ? 0
		       : error_set(err, ERR_UNAUTHORIZED, "the token's '%s' is not that of the run",
				   name);
}

/* `jti` may be anything, but must be there: it is how a token is known to have been used. */
static int check_claims(const struct actions *actions, const struct run *run, const json_t *state,
			const json_t *claims, struct error *err)
{
	int64_t github_run = json_number_at(state, "run");
	bool pushed = streq(json_text_at(state, "mode"), "commit");
	const char *commit = json_text_at(state, pushed ? "commit" : "head");
	auto_repo struct repo repo = { 0 };
	auto_free char *ref = NULL;

	repo_restore(actions->github, run->repo, &repo);
	ref = pushed ? xasprintf("refs/heads/" BRANCH_PREFIX "%s", run->id)
		     : xasprintf("refs/heads/%s", repo.default_branch);
	if (require_claim(claims, "repository_id", number_text(run->repo_id).text, err) < 0 ||
	    require_claim(claims, "ref", ref, err) < 0 ||
	    require_claim(claims, "run_attempt", "1", err) < 0 ||
	    require_claim(claims, "jti", json_text_at(claims, "jti"), err) < 0 ||
	    (!actions->config->actions.allow_self_hosted &&
	     require_claim(claims, "runner_environment", "github-hosted", err) < 0))
		return -1;
	if (!json_text_at(state, "head")) {
		actions->host->wake(actions->host->context, run->id);
		return error_retry(err, ERR_BUSY, 1,
				   "GitHub has not yet told us of the workflow run");
	}
	if (require_claim(claims, "run_id", number_text(github_run).text, err) < 0)
		return -1;
	return require_claim(claims, "workflow_sha", commit, err);
}

static int enrol(const struct actions *actions, const struct run *run, const json_t *state,
		 const json_t *claims, const char *credential, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_warm_runner struct warm_runner runner = {
		.id = id_new("runner_"),
		.digest = sha256_hex(credential, strlen(credential)),
		.token_id = xstrdup(json_text_at(claims, "jti")),
		.first_run = xstrdup(run->id),
		.account = repo_account(run->repo_name),
		.repo_id = run->repo_id,
		.repo = xstrdup(run->repo),
		.github_run = json_number_at(state, "run"),
		.html_url = xstrdup(run->html_url),
		.kind = xstrdup(json_text_at(state, "kind")),
		.commit = xstrdup(run->commit),
		.workspace = xstrdup(run->workspace),
	};
	int added;

	if (transaction_begin(&transaction, actions->db, DURABLE, err) < 0 ||
	    (added = warm_runner_insert(actions->db, &runner, err)) < 0)
		return -1;
	if (!added)
		return error_set(err, ERR_UNAUTHORIZED,
				 "a token has been accepted for that run already");
	if (work_add(actions->db, WARM_RUNNER_WORK, runner.id, runner.account, NULL, now_ms(),
		     err) < 0 ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	actions->host->wake(actions->host->context, run->id);
	log_info("runner called", "runner", runner.id, "run", run->id);
	return 0;
}

int warm_hello(struct actions *actions, const char *credential, const char *id, const char *token,
	       struct error *err)
{
	auto_json json_t *claims = NULL, *state = NULL;
	auto_warm_runner struct warm_runner known = { 0 };
	auto_run struct run run = { 0 };

	if (!made_of(credential, HEX_DIGITS) || strlen(credential) != 2 * LIVE_CREDENTIAL_BYTES)
		return refuse_caller(err);
	/* Its reply may have been lost. */
	if (warm_authenticate(actions, credential, &known, err) == 0)
		return streq(known.first_run, id) ? 0 : refuse_caller(err);
	if (err->retry_ms || load_started_run(actions, id, &run, err) < 0)
		return -1;
	state = json_restore(run.provider_state);
	if (!actions->config->actions.live || json_flag_at(state, "guest"))
		return refuse_caller(err);
	if (oidc_verify(&actions->oidc, token, actions->config->public_url, &claims, err) < 0 ||
	    check_claims(actions, &run, state, claims, err) < 0)
		return -1;
	return enrol(actions, &run, state, claims, credential, err);
}

int warm_authenticate(const struct actions *actions, const char *credential,
		      struct warm_runner *runner, struct error *err)
{
	auto_free char *digest = sha256_hex(credential, strlen(credential));
	int found = warm_runner_load_by_digest(actions->db, digest, runner, err);

	if (found == 0)
		return error_set(err, ERR_UNAUTHORIZED, "that is no runner's credential");
	return found < 0 ? -1 : 0;
}

char *warm_order(const struct warm_runner *runner)
{
	if (runner->phase == WARM_RUNNER_DISMISSED || runner->phase == WARM_RUNNER_ABANDONED)
		return xstrdup(LIVE_LEAVE);
	return xasprintf("%s%s", runner->phase == WARM_RUNNER_CANCELLING ? LIVE_CANCEL : LIVE_RUN,
			 runner->job);
}

static bool is_busy_with(const struct warm_runner *runner, const char *id)
{
	return streq(runner->job, id) &&
	       (runner->phase == WARM_RUNNER_BUSY || runner->phase == WARM_RUNNER_CANCELLING);
}

/* It asks again if the reply is lost, and never once it has started the job. */
int warm_take(const struct actions *actions, struct warm_runner *runner, const char *id,
	      struct buf *job, struct error *err)
{
	if (streq(runner->job, id) && runner->phase == WARM_RUNNER_OFFERED) {
		int moved = warm_move(actions, runner, WARM_RUNNER_BUSY, err);

		/* Its own earlier request may have moved it; a refusal would strand the job. */
		if (moved <= 0)
			return moved < 0 ? -1
					 : error_retry(err, ERR_BUSY, 1,
						       "the offer has just changed; ask again");
	}
	if (!is_busy_with(runner, id))
		return error_set(err, ERR_NOT_WAITING, "that job is not on offer to this runner");
	actions->host->wake(actions->host->context, id);
	return run_get_text(actions->db, id, "job", job, err) < 0 ? -1 : 0;
}

int warm_deliver(struct actions *actions, struct warm_runner *runner, const char *id,
		 const struct buf *events, int64_t *count, struct error *err)
{
	auto_run struct run run = { 0 };
	int ended;

	if (is_busy_with(runner, id))
		return warm_events_add(actions, runner, events, count, err);
	/* The reply to the last events may have been lost, and another job offered since. */
	if (run_load(actions->db, id, &run, err) < 0 ||
	    (ended = events_have_ended(actions->db, id, err)) < 0)
		return -1;
	if (!ended || run.repo_id != runner->repo_id || runner->phase == WARM_RUNNER_ABANDONED)
		return error_set(err, ERR_NOT_WAITING, "that is not this runner's job");
	return events_count(actions->db, id, count, err);
}
