#include "runs/turn.h"

#include "base/text.h"
#include "github/repo.h"
#include "runs/approval.h"
#include "runs/metrics.h"
#include "store/events.h"
#include "store/nodes.h"

void turn_release(struct turn *turn)
{
	json_decref(turn->provider_run.state);
	free(turn->provider_run.html_url);
	run_release(&turn->run);
	buf_release(&turn->job_text);
	job_release(&turn->job);
	repo_release(&turn->repo);
	workspace_release(&turn->workspace);
	*turn = (struct turn){ 0 };
}

int turn_begin(struct turn *turn, struct transaction *transaction, enum durability durability,
	       struct error *err)
{
	if (transaction_begin(transaction, turn->engine->db, durability, err) < 0)
		return -1;
	return work_hold(turn->engine->db, turn->work, err);
}

/* Until GitHub's own figure is known, a job that may have started counts as one minute. */
static int64_t minutes_of(const struct provider_run *provider_run)
{
	if (provider_run->minutes)
		return provider_run->minutes;
	return provider_run->begun &&
	       !(provider_run->over && provider_run->ending == ENDING_NOT_STARTED);
}

bool turn_take_changes(struct turn *turn)
{
	const struct provider_run *provider_run = &turn->provider_run;
	struct run *run = &turn->run;
	auto_free char *state = json_text(provider_run->state);
	const char *waiting = streq(run->state, AWAITING) ? AWAITING : "queued";
	const char *phase = provider_run->running ? "running" : waiting;
	bool same = streq(state, run->provider_state ? run->provider_state : "{}") &&
		    run->begun == provider_run->begun && streq(run->state, phase) &&
		    !run->html_url == !provider_run->html_url;

	replace_string(&run->provider_state, state);
	replace_string(&run->state, phase);
	replace_string(&run->html_url, provider_run->html_url);
	run->begun = provider_run->begun;
	if (turn->provider && turn->provider->on_github && !provider_run->unbilled)
		run->minutes = minutes_of(provider_run);
	return !same;
}

/* Only the replica that began a job has its connection, or knows how far it has been read. */
static int pin(const struct turn *turn, struct error *err)
{
	if (!turn->engine->replica || !turn->provider || turn->provider->on_github)
		return 0;
	return node_pin(turn->engine->db, turn->work, turn->run.begun, err);
}

int turn_store(struct turn *turn, enum durability durability, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	bool starts = turn->provider_run.running && !streq(turn->run.state, "running");

	if (!turn_take_changes(turn))
		return 0;
	if (turn_begin(turn, &transaction, durability, err) < 0 ||
	    run_update(turn->engine->db, &turn->run, err) < 0 || pin(turn, err) < 0 ||
	    transaction_commit(&transaction, err) < 0)
		return -1;
	if (starts)
		metrics_note_running(turn->engine, &turn->run);
	engine_announce(turn->engine, turn->run.id, false);
	return 0;
}

static int save(struct provider_run *provider_run, struct error *err)
{
	struct turn *turn = (struct turn *)provider_run;

	if (turn_store(turn, DURABLE, err) < 0)
		return -1;
	return turn->opening ? transaction_commit(steal(turn->opening), err) : 0;
}

int turn_open_job(struct turn *turn, struct error *err)
{
	if (turn->run.repo) {
		repo_restore(turn->engine->github, turn->run.repo, &turn->repo);
		turn->provider_run.repo = &turn->repo;
	}
	return job_decode(&turn->job_text, &turn->job, err);
}

int turn_load(struct turn *turn, struct error *err)
{
	struct db *db = turn->engine->db;
	const struct run *run = &turn->run;
	int found = run_load(db, turn->work->subject, &turn->run, err);

	if (found <= 0)
		return found;
	turn->provider_run = (struct provider_run){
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
	    (found && turn_open_job(turn, err) < 0))
		return -1;
	return events_count(db, run->id, &turn->provider_run.stored_events, err) < 0 ? -1 : 1;
}
