#include "runs/finish.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "job/view.h"
#include "runs/approval.h"
#include "runs/callback.h"
#include "runs/metrics.h"
#include "runs/observations.h"
#include "runs/workspace_runs.h"
#include "store/events.h"
#include "verify/judge.h"
#include "verify/view.h"

bool finish_needs_cleaning(const struct run_pass *pass)
{
	return provider_run_needs_cleaning(&pass->provider_run) &&
	       (!pass->provider || pass->provider->clean);
}

/* A run that ends early may hold a slot, though its turn never got as far as its provider. */
static int64_t capacity_of(const struct run_pass *pass)
{
	struct provider *provider;
	struct error ignored;

	if (service_provider(pass->service, pass->run.provider, &provider, &ignored) < 0)
		return 1;
	return provider->capacity;
}

static int store_result(struct run_pass *pass, const json_t *view, const struct buf *closing,
			int64_t last, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_json json_t *summary = view_summary(view);
	auto_free char *text = json_text(view), *group = steal(pass->run.concurrency_group);
	struct db *db = pass->service->db;
	struct run *run = &pass->run;

	run_pass_take_changes(pass);
	replace_string(&run->state, "done");
	run->summary = json_text(summary);
	replace_string(&run->ending, json_text_at(summary, "ending"));
	replace_string(&run->outcome,
		       streq(run->ending, "exited") && json_number_at(summary, "exit_code") == 0
			       ? "passed"
			       : "failed");
	run->finished_ms = now_ms();
	if (run_pass_begin(pass, &transaction, DURABLE, err) < 0 ||
	    (closing->len && events_append(db, run->id, closing, last, err) < 0) ||
	    run_put_text(db, run->id, "result", &(struct buf){ text, strlen(text) }, err) < 0 ||
	    run_pass_write(pass, err) < 0 ||
	    concurrency_group_fill(db, group, capacity_of(pass), err) < 0 ||
	    (run->workspace && workspace_lock_release(db, run->workspace, run->id, err) < 0) ||
	    (!finish_needs_cleaning(pass) && work_finish(db, pass->work, err) < 0) ||
	    work_wake(db, run->id, err) < 0 ||
	    (run->callback_url && service_add_work(pass->service, CALLBACK_WORK, run->id,
						   run->repo_name, NULL, 0, err) < 0))
		return -1;
	return transaction_commit(&transaction, err);
}

/* Without a job, only the request knows which fixes are owed a verdict. */
static int judge_without_job(const struct run_pass *pass, struct verdicts *verdicts,
			     struct error *err)
{
	const char *code = pass->provider_run.reason.code;
	auto_buf struct buf text = { 0 };
	auto_json json_t *request = NULL;
	const json_t *fix;
	size_t i;

	if (run_get_text(pass->service->db, pass->run.id, "request", &text, err) < 0)
		return -1;
	request = json_restore(text.data);
	json_array_foreach(json_at(request, "fixes"), i, fix)
		judge_untried(json_text_at(fix, "id"),
			      code[0] ? code_from_text(code) : ERR_NOT_STARTED, verdicts);
	return 0;
}

int finish_run(struct run_pass *pass, struct error *err)
{
	auto_result struct result result = { 0 };
	auto_observations struct observations observations = { 0 };
	auto_verdicts struct verdicts verdicts = { 0 };
	auto_buf struct buf closing = { 0 };
	auto_json json_t *view = NULL;
	int status;

	if (approval_withdraw(pass->service, &pass->run, err) < 0 ||
	    observations_load(pass->service->db, pass->run.id, &pass->job, &result, &observations,
			      err) < 0)
		return -1;
	result_close(&result, pass->provider_run.ending, &pass->provider_run.reason, &closing);
	judge_fixes(&result, &observations, &verdicts);
	if (pass->job.step_count == 0 && judge_without_job(pass, &verdicts, err) < 0)
		return -1;
	view = verify_view(&result, &observations, &verdicts);
	if (pass->provider_run.begun)
		workspace_bring_back(pass->service, &pass->run, &result, view);
	if ((status = store_result(pass, view, &closing, result.events, err)) == 0)
		metrics_note_done(pass->service, &pass->run, view, &verdicts);
	if (status == 0 && !pass->provider_run.minutes_counted_later)
		metrics_note_minutes(pass->service, pass->run.minutes);
	/* A commit whose reply was lost may have been made, and then nobody comes back here. */
	service_announce(pass->service, pass->run.id, true);
	workers_kick_all(pass->service->workers);
	if (status < 0)
		return -1;
	log_info("run done", "run", pass->run.id, "ending", json_text_at(view, "ending"), "reason",
		 json_text_at(view, "reason.code"));
	return 0;
}

int finish_clean(struct run_pass *pass, struct error *err)
{
	if (!provider_run_needs_cleaning(&pass->provider_run))
		return 0;
	if (service_provider(pass->service, pass->run.provider, &pass->provider, err) < 0)
		return -1;
	return pass->provider->clean
		       ? pass->provider->clean(pass->provider, &pass->provider_run, err)
		       : 0;
}
