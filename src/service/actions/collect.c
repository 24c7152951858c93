/* What a completed workflow run tells us: its events, or else why it has none. */
#include "actions/parts.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "github/rest.h"
#include "providers/event_sink.h"
#include "wire/frame.h"

#define RUN_STEP "Run"
#define BATCH_BYTES ((size_t)512 << 10)
#define CANCELLED_LOG_TIMEOUT (5 * SECOND)

/* The steps of workflows/jobs.yml that come before the job, and what it means if one fails. */
static const struct {
	const char *name;
	const struct code *code;
	const char *message;
} preparations[] = {
	{ "Check the runner", &ERR_SELF_HOSTED_RUNNER,
	  "a self-hosted runner took the job, and ranproof stopped it; take the hosted label off that runner, or set actions.allow_self_hosted" },
	{ "Fetch", &ERR_FETCH_FAILED,
	  "the runner could not fetch the commit; check that it still exists, with any files in Git LFS, and run it again" },
	{ "Install packages", &ERR_APT_FAILED,
	  "the runner could not install the packages; check 'apt' in .github/ranproof.yml" },
	{ "Compile the supervisor", &ERR_SUPERVISOR_FAILED,
	  "the runner could not compile the supervisor; it needs gcc, and in dispatch mode the file that `ranproof init --dispatch` writes" },
};

static const char *step_conclusion(const json_t *job, const char *name)
{
	const json_t *step;
	size_t i;

	json_array_foreach(json_at(job, "steps"), i, step)
		if (streq(json_text_at(step, "name"), name))
			return json_text_at(step, "conclusion");
	return NULL;
}

static int never_started(struct provider_run *provider_run, struct code code, const char *message)
{
	return provider_run_end(provider_run, ENDING_NOT_STARTED, code, "%s (%s)", message,
				provider_run->html_url);
}

static int cancelled_unstarted(struct provider_run *provider_run)
{
	if (json_flag_at(provider_run->state, "overdue"))
		return never_started(
			provider_run, ERR_QUEUE_TIMEOUT,
			"no runner took the job in time (limits.queue_timeout); check the account's other jobs, and actions.runs_on");
	return provider_run_end_cancelled(provider_run);
}

/* GitHub gives the reason for these only on the run's web page. */
static int explain_no_job(struct provider_run *provider_run, const json_t *run)
{
	const char *conclusion = json_text_at(run, "conclusion");
	bool held = !conclusion || streq(conclusion, "action_required");

	if (streq(conclusion, "cancelled"))
		return cancelled_unstarted(provider_run);
	if (held && streq(json_text_at(run, "event"), "workflow_dispatch"))
		return never_started(
			provider_run, ERR_HELD_FOR_APPROVAL,
			"GitHub is holding the workflow for review; have a writer approve it on its page, which runs this job without reporting it, or delete it there");
	if (held)
		return never_started(
			provider_run, ERR_HELD_FOR_APPROVAL,
			"GitHub is holding the workflow for review; have a writer approve it on its page, then run this again");
	if (streq(conclusion, "startup_failure"))
		return never_started(
			provider_run, ERR_WORKFLOW_INVALID,
			"GitHub would not start the workflow; its page says why. If it is a committed one, update it with `ranproof init --dispatch`, and check the allowed actions and actors under Settings, Actions");
	if (streq(conclusion, "failure"))
		return never_started(
			provider_run, ERR_WORKFLOW_BLOCKED,
			"the workflow failed before it had a job; have an admin allow this App and event in the Actions policies, or see its page for an error in the file");
	return provider_run_end(provider_run, ENDING_LOST, ERR_JOB_MISSING,
				"GitHub lists no job for the workflow run (%s)",
				provider_run->html_url);
}

/* A job that no runner ever had. The reason is an annotation on its check run. */
static int explain_no_runner(struct provider_run *provider_run, const json_t *job,
			     struct error *err)
{
	const char *url = json_text_at(job, "check_run_url"),
		   *check = url ? strstr(url, "/check-runs/") : NULL, *note;
	auto_free char *path = check ? xasprintf("%s/annotations", check) : NULL, *message = NULL;
	auto_json json_t *notes = NULL;

	if (streq(json_text_at(job, "conclusion"), "cancelled"))
		return cancelled_unstarted(provider_run);
	if (path && rest_get(provider_run->repo, path, &notes, err) < 0 && err->retry_ms)
		return -1;
	note = json_text_at(json_array_get(notes, 0), "message");
	if (note && !strcasestr(note, "billing") && !strcasestr(note, "payment") &&
	    !strcasestr(note, "spending") && !strcasestr(note, "budget")) {
		message = xasprintf(
			"GitHub did not start the job: \"%.400s\"; deal with that, then run this again",
			note);
		return never_started(provider_run, ERR_JOB_REFUSED, message);
	}
	message = xasprintf(
		"GitHub did not start the job: \"%.400s\"; check the account's billing and spending limit",
		note ? note : "no reason given");
	return never_started(provider_run, ERR_BILLING, message);
}

static int explain_skipped(struct provider_run *provider_run, const json_t *job)
{
	for (size_t i = 0; i < COUNT(preparations); i++)
		if (streq(step_conclusion(job, preparations[i].name), "failure"))
			return never_started(provider_run, *preparations[i].code,
					     preparations[i].message);
	if (streq(json_text_at(job, "conclusion"), "cancelled"))
		return cancelled_unstarted(provider_run);
	return never_started(provider_run, ERR_RUNNER_FAILED,
			     "the runner failed before it reached the job; run it again");
}

struct log_reader {
	struct frame_reader frames;
	struct event_sink sink;
};

static void log_reader_release(struct log_reader *reader)
{
	frame_reader_release(&reader->frames);
	event_sink_release(&reader->sink);
}

static int on_log(void *context, const char *data, size_t len, struct error *err)
{
	struct log_reader *reader = context;
	auto_buf struct buf events = { 0 };
	int status = frame_read(&reader->frames, data, len, &events, err);

	if (event_sink_add(&reader->sink, events.data, events.len, err) < 0 || status < 0)
		return -1;
	return reader->sink.batch.len < BATCH_BYTES ? 0 : event_sink_store(&reader->sink, err);
}

static int accept_log(struct provider_run *provider_run, const json_t *job, struct event_sink *sink,
		      struct error *err)
{
	const struct result *result = &sink->result;

	if (!result->ended)
		return provider_run_end(provider_run, ENDING_LOST, ERR_LOG_INCOMPLETE,
					"the supervisor stopped before the job ended (%s)",
					provider_run->html_url);
	/* The supervisor's exit status reaches us by another road than its log. */
	if (result_all_passed(result) && streq(step_conclusion(job, RUN_STEP), "failure"))
		return provider_run_end(
			provider_run, ENDING_LOST, ERR_LOG_DAMAGED,
			"the log shows a pass, but GitHub says that the step failed (%s)",
			provider_run->html_url);
	if (event_sink_store_ending(sink, err) < 0)
		return -1;
	provider_run->over = true;
	return 0;
}

/* A log can be missing, or short, for a few seconds after its job. */
static int await_log(const struct plain_actions *actions, struct provider_run *provider_run,
		     const json_t *job)
{
	int64_t waited = provider_run_age(provider_run, "completed_ms");
	int64_t timeout = actions->config->actions.log_timeout;
	bool cancelled =
		streq(json_text_at(job, "conclusion"), "cancelled") && provider_run->cancelled;

	if (waited < timeout && (!cancelled || waited < CANCELLED_LOG_TIMEOUT)) {
		provider_run->wait_ms = 200 + waited / 4;
		return 0;
	}
	if (cancelled)
		return provider_run_end_cancelled(provider_run);
	return provider_run_end(
		provider_run, ENDING_LOST, ERR_LOG_INCOMPLETE,
		"the job's log is missing or cut off, so its outcome is unknown; run it again if that is safe (%s)",
		provider_run->html_url);
}

static int read_log(const struct plain_actions *actions, struct provider_run *provider_run,
		    const json_t *job, struct error *err)
{
	auto_free char *path =
		xasprintf("/actions/jobs/%" PRId64 "/logs", json_number_at(job, "id"));
	auto_with(log_reader_release) struct log_reader reader = { 0 };
	struct error fault;
	int status;

	event_sink_init(&reader.sink, actions->host, provider_run->job,
			provider_run->stored_events);
	reader.frames.sought =
		json_flag_at(provider_run->state, "guest") ? provider_run->job->id : NULL;
	status = rest_download(provider_run->repo, path, on_log, &reader, &fault);
	if (event_sink_store(&reader.sink, err) < 0)
		return -1;
	/* Once the trailer has matched, nothing that happens to the rest of the log matters. */
	if (reader.frames.ended && !(status < 0 && error_is(&fault, ERR_BAD_EVENTS)))
		return accept_log(provider_run, job, &reader.sink, err);
	if (status == 0 || error_is(&fault, ERR_GITHUB_NOT_FOUND))
		return await_log(actions, provider_run, job);
	if (error_is(&fault, ERR_LOG_DAMAGED) || error_is(&fault, ERR_BAD_EVENTS))
		return provider_run_end(
			provider_run, ENDING_LOST, ERR_LOG_DAMAGED,
			"the job's log is damaged (%s), so its outcome is unknown; run it again if that is safe (%s)",
			fault.message, provider_run->html_url);
	/* A connection that drops at the same place every time is a cut-off log too. */
	if (reader.frames.at.frames > 0 && error_is(&fault, ERR_GITHUB_UNAVAILABLE))
		return await_log(actions, provider_run, job);
	*err = fault;
	return -1;
}

static int64_t billed_minutes(const json_t *job)
{
	int64_t started = parse_timestamp(json_text_at(job, "started_at"));
	int64_t ms = parse_timestamp(json_text_at(job, "completed_at")) - started;

	return started && ms > 0 ? (ms + MINUTE - 1) / MINUTE : 1;
}

static int list_jobs(const struct repo *repo, int64_t run, json_t **jobs, struct error *err)
{
	auto_free char *path = xasprintf("/actions/runs/%" PRId64 "/attempts/1/jobs", run);

	return rest_list(repo, path, "jobs", 100, jobs, err);
}

int actions_bill(const struct repo *repo, int64_t run, int64_t *minutes, struct error *err)
{
	auto_json json_t *jobs = NULL;

	if (list_jobs(repo, run, &jobs, err) < 0)
		return -1;
	if (streq(json_text_at(json_array_get(jobs, 0), "status"), "completed"))
		*minutes = billed_minutes(json_array_get(jobs, 0));
	return 0;
}

int actions_collect(const struct plain_actions *actions, struct provider_run *provider_run,
		    const json_t *run, struct error *err)
{
	auto_json json_t *jobs = NULL;
	const json_t *job;

	if (!json_number_at(provider_run->state, "completed_ms"))
		json_put_number(provider_run->state, "completed_ms", now_ms());
	if (list_jobs(provider_run->repo, json_number_at(run, "id"), &jobs, err) < 0)
		return -1;
	job = json_array_get(jobs, 0);
	if (!job)
		return explain_no_job(provider_run, run);
	if (!streq(json_text_at(job, "status"), "completed"))
		return await_log(actions, provider_run, job);
	if (json_array_size(json_at(job, "steps")) == 0 && !json_number_at(job, "runner_id"))
		return explain_no_runner(provider_run, job, err);
	provider_run->minutes = billed_minutes(job);
	if (streq(step_conclusion(job, RUN_STEP), "skipped"))
		return explain_skipped(provider_run, job);
	return read_log(actions, provider_run, job, err);
}
