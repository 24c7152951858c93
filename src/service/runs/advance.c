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

static int admit(struct run_pass *pass, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	struct db *db = pass->service->db;

	if (admit_run(pass->service, &pass->run, &pass->job_text, err) < 0 ||
	    run_pass_begin(pass, &transaction, LAZY, err) < 0 ||
	    run_put_text(db, pass->run.id, "job", &pass->job_text, err) < 0 ||
	    run_update(db, &pass->run, err) < 0 || transaction_commit(&transaction, err) < 0)
		return -1;
	return run_pass_open_job(pass, err);
}

static int enter_concurrency_group(struct run_pass *pass, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	if (run_pass_begin(pass, &transaction, LAZY, err) < 0 ||
	    concurrency_group_enter(pass->service->db, &pass->run, pass->provider->capacity, err) <
		    0)
		return -1;
	return transaction_commit(&transaction, err);
}

static int check_budget(const struct run_pass *pass, struct error *err)
{
	int64_t budget = pass->service->config->policy.limits.daily_minutes, now = now_ms(), used;

	if (run_minutes(pass->service->db, pass->run.repo_id, now - now % DAY, &used, err) < 0)
		return -1;
	if (used >= budget)
		return error_set(
			err, ERR_OVER_BUDGET,
			"'%s' has used its %s minutes of Actions for today; run it again after midnight UTC, or raise limits.daily_minutes",
			pass->run.repo_name, number_text(budget).text);
	return 0;
}

/* Once it is approved, the run is stored as queued, and so takes its place in any line. */
static int await_approval(struct run_pass *pass, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	int approved = approval_check(pass->service, &pass->run, &pass->provider_run.wait_ms, err);

	if (approved <= 0)
		return approved;
	replace_string(&pass->run.state, "queued");
	pass->provider_run.wait_ms = 0;
	if (run_pass_begin(pass, &transaction, LAZY, err) < 0 ||
	    run_update(pass->service->db, &pass->run, err) < 0 ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	service_announce(pass->service, pass->run.id, false);
	return 0;
}

/* Returns 1 unless a token asked for the run, and has since been revoked. */
static int owner_stands(const struct run_pass *pass, struct error *err)
{
	const char *owner = pass->run.owner;

	return after_prefix(owner, TOKEN_ID_PREFIX) ? token_exists(pass->service->db, owner, err)
						    : 1;
}

/* Ends the attempt of a run that should not be carried any further. */
static int end_if_moot(struct run_pass *pass, struct error *err)
{
	struct provider_run *provider_run = &pass->provider_run;
	int stands;

	/* Even one that was only queued may have run since, and left us no trace. */
	if (pass->run.restored)
		return provider_run_end(
			provider_run, ENDING_LOST, ERR_RESTORED,
			"the run was unfinished in the backup that the service was restored from, so its outcome is unknown; run it again if that is safe");
	if (provider_run->begun)
		return 0;
	if (provider_run->cancelled)
		return provider_run_end_cancelled(provider_run);
	if ((stands = owner_stands(pass, err)) < 0)
		return -1;
	if (!stands)
		return provider_run_end(provider_run, ENDING_CANCELLED, ERR_TOKEN_REVOKED,
					"the run's token was revoked before it started");
	if (now_ms() >= provider_run->queue_deadline)
		return provider_run_end(
			provider_run, ENDING_NOT_STARTED, ERR_QUEUE_TIMEOUT,
			"the run waited for %s without starting (limits.queue_timeout); run it again, or let more run at once",
			duration_text(pass->service->config->policy.limits.queue_timeout).text);
	return 0;
}

static int carry(struct run_pass *pass, struct error *err)
{
	struct provider_run *provider_run = &pass->provider_run;
	int ready;

	if (end_if_moot(pass, err) < 0)
		return -1;
	if (provider_run->over)
		return 0;
	if (service_provider(pass->service, pass->run.provider, &pass->provider, err) < 0)
		return -1;
	if (pass->run.repo_name && !pass->service->github)
		return error_set(err, ERR_NOT_CONFIGURED, "the service no longer has a GitHub App");
	provider_run->wait_ms = MAX(provider_run->queue_deadline - now_ms(), 0);
	/* A run that awaits approval holds up no other. */
	if (pass->run.workspace && !provider_run->begun && !streq(pass->run.state, AWAITING) &&
	    (ready = workspace_lock_await(pass->service, &pass->run, err)) <= 0)
		return ready;
	if (pass->job_text.len == 0 && admit(pass, err) < 0)
		return -1;
	if (streq(pass->run.state, AWAITING))
		return await_approval(pass, err);
	if (pass->run.slot != SLOT_HELD && enter_concurrency_group(pass, err) < 0)
		return -1;
	if (pass->run.slot != SLOT_HELD)
		return 0;
	if (pass->provider->on_github && !provider_run->begun && check_budget(pass, err) < 0)
		return -1;
	if (pass->run.workspace && !provider_run->begun && pass->provider->has_workspaces &&
	    workspace_require(pass->service, pass->run.workspace, &pass->workspace, err) < 0)
		return -1;
	provider_run->runner = pass->workspace.runner;
	return pass->provider->advance(pass->provider, provider_run, err);
}

/* How many failures in a row to put up with. A job that may be running is worth more of them. */
static int64_t patience(const struct run_pass *pass, const struct error *fault)
{
	const struct provider_run *provider_run = &pass->provider_run;

	if (fault->retry_ms)
		return pass->service->patience * (provider_run->begun ? BEGUN_PATIENCE : 1);
	return provider_run->begun && !provider_run->cancelled ? pass->service->patience / 2 : 0;
}

static void consider(struct run_pass *pass, const struct error *fault)
{
	struct provider_run *provider_run = &pass->provider_run;

	if (!error_means_wait(fault) && pass->work->failures >= patience(pass, fault))
		(void)provider_run_end(provider_run,
				       provider_run->begun ? ENDING_LOST : ENDING_NOT_STARTED,
				       code_from_text(fault->code), "%s", fault->message);
}

int advance_run(void *service, const struct work *work, int64_t *wait_ms, struct error *err)
{
	auto_run_pass struct run_pass pass = { .service = service, .work = work };
	int status = run_pass_load(&pass, err);
	struct error fault;

	if (status <= 0)
		return status;
	if (run_is_done(&pass.run))
		return finish_clean(&pass, err);
	if ((status = carry(&pass, &fault)) < 0)
		consider(&pass, &fault);
	*wait_ms = !pass.provider_run.over        ? pass.provider_run.wait_ms
		   : finish_needs_cleaning(&pass) ? 0
						  : WORK_DONE;
	if (pass.provider_run.over)
		return finish_run(&pass, err);
	if (run_pass_store(&pass, LAZY, err) < 0)
		return -1;
	if (status < 0)
		*err = fault;
	return status;
}

/* For a commit that failed. Among replicas it may have been stored even so, lease and all. */
static int give_back(struct service *service, const struct work *work)
{
	if (service->replica)
		workers_disown(service->workers, work->generation);
	return -1;
}

int advance_new_run(struct service *service, const char *id, struct transaction *opening,
		    struct error *err)
{
	auto_work struct work work = {
		.kind = xstrdup(RUN_WORK),
		.subject = xstrdup(id),
		.account = xstrdup(""),
		.generation = service->replica ? node_generation() : 0,
	};
	auto_run_pass struct run_pass pass = { .service = service,
					       .work = &work,
					       .opening = opening };
	struct error fault = { 0 };
	bool started;

	if (work_add_claimed(service->db, &work, err) < 0 || run_pass_load(&pass, err) < 0)
		return -1;
	started = carry(&pass, &fault) == 0 && pass.provider_run.begun;
	if (!pass.opening && error_is(&fault, ERR_STORE_FAILED) && !started) {
		*err = fault;
		return give_back(service, &work);
	}
	/* Whatever kept it from starting, a worker will meet again and deal with. */
	if (!pass.opening) {
		workers_defer(service->workers, &work,
			      now_ms() + (started ? pass.provider_run.wait_ms : 0));
		return 0;
	}
	if (work_defer(service->db, &work, now_ms(), err) < 0 ||
	    transaction_commit(opening, err) < 0)
		return -1;
	workers_kick_all(service->workers);
	return 0;
}
