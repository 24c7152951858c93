#include "conform/suite.h"

#include "base/clock.h"
#include "base/id.h"
#include "base/text.h"
#include "config/repository.h"
#include "conform/match.h"
#include "digest/sha256.h"
#include "runs/control.h"
#include "runs/run_view.h"
#include "runs/submit.h"
#include "store/events.h"

#define MAX_OUTPUT_EVENTS 8
#define MAX_OUTPUT_TEXT 64
#define LOOK_INTERVAL 20

extern const char conform_cases[];

int suite_project(struct project *project, struct error *err)
{
	auto_json json_t *catalogue = json_restore(conform_cases);
	auto_free char *json = json_text(json_at(catalogue, "project"));
	auto_buf struct buf text = { 0 };

	buf_puts(&text, json);
	return project_parse("cases.json", &text, project, err);
}

static bool applies(const json_t *definition, const struct provider *provider)
{
	const json_t *live = json_at(definition, "live");
	bool is_snippet = json_at(definition, "request.js") != NULL;

	return is_snippet == streq(provider->name, "wasm") &&
	       (!live || json_is_true(live) == provider->live_output);
}

/* `repo` has no name if there is none. */
static int submit(const struct suite *suite, const struct trial *trial, const char *provider,
		  const struct repo *repo, const char *commit, struct error *err)
{
	auto_request struct request request = { 0 };
	auto_run struct run run = { 0 };
	struct submission submission = { trial->id, "cli", &request,
					 .repo = repo->name ? repo : NULL,
					 .project = &suite->service->config->project };

	if (request_from_json(json_at(trial->definition, "request"), &request, err) < 0)
		return -1;
	request.provider = xstrdup(provider);
	request.repo = xstrdup(repo->name);
	request.ref = xstrdup(commit);
	request.allow_public = true;
	return run_submit(suite->service, &submission, &run, err);
}

int suite_submit(struct suite *suite, struct service *service, const char *provider,
		 const char *repo_name, struct error *err)
{
	auto_repo struct repo repo = { service->github, .name = xstrdup(repo_name) };
	auto_free char *commit = NULL;
	struct provider *found;
	const json_t *definition;
	size_t i;

	*suite = (struct suite){ service, json_restore(conform_cases) };
	if (provider_set_find(service->providers, provider, &found, err) < 0 ||
	    (repo_name &&
	     (repo_open(&repo, err) < 0 || repo_resolve(&repo, NULL, &commit, err) < 0)))
		return -1;
	json_array_foreach(json_at(suite->catalogue, "cases"), i, definition) {
		struct trial *trial;

		if (!applies(definition, found))
			continue;
		trial = append(suite->trials, suite->count);
		*trial = (struct trial){ definition, id_new("run_") };
		if (submit(suite, trial, provider, &repo, commit, err) < 0)
			return -1;
	}
	return 0;
}

static void list_output(json_t *output, const struct event *event)
{
	auto_buf struct buf text = { 0 };

	if (json_array_size(output) == MAX_OUTPUT_EVENTS)
		return;
	buf_printf(&text, "%s ", stream_name(event->stream));
	buf_add(&text, event->data, event->len < MAX_OUTPUT_TEXT ? event->len : MAX_OUTPUT_TEXT);
	json_array_append_new(output, json_from_bytes(text.data, text.len));
}

/* Puts in `view` what only the events show. */
static int add_output(struct db *db, const char *id, json_t *view, struct error *err)
{
	auto_cursor struct event_cursor cursor = { db, id };
	auto_job struct job job = { 0 };
	auto_buf struct buf kept = { 0 };
	auto_free char *digest = NULL;
	json_t *output = json_array();
	struct event event;
	int found;

	json_put(view, "output", output);
	if (run_view_job(db, id, &job, err) < 0)
		return -1;
	while ((found = event_cursor_next(&cursor, &event, err)) > 0) {
		if (event.kind != EVENT_OUTPUT || (size_t)event.step < first_public_step(&job))
			continue;
		list_output(output, &event);
		if (event.stream == STREAM_STDOUT)
			buf_add(&kept, event.data, event.len);
	}
	digest = sha256_hex(buf_text(&kept), kept.len);
	json_put_text(view, "kept_sha256", digest);
	return found;
}

static int await_run(struct service *service, const struct trial *trial, struct run *run,
		     struct error *err)
{
	size_t cancel_after = (size_t)json_number_at(trial->definition, "cancel_after");

	do {
		auto_json json_t *so_far = json_object();

		if (run_await(service, trial->id, monotonic_ms() + LOOK_INTERVAL, run, err) < 0)
			return -1;
		if (cancel_after && !run->cancelled &&
		    (add_output(service->db, trial->id, so_far, err) < 0 ||
		     (json_array_size(json_at(so_far, "output")) >= cancel_after &&
		      run_cancel(service, trial->id, err) < 0)))
			return -1;
	} while (!run_is_done(run));
	return 0;
}

/* Returns the result's name. Unless that is "pass", `detail` says why. */
static const char *judge(const json_t *definition, const json_t *run, struct error *detail)
{
	const char *message = json_text_at(run, "reason.message");
	bool optional = json_flag_at(definition, "optional");

	if (match(json_at(definition, "expect"), run, detail) == 0)
		return "pass";
	if (optional && streq(json_text_at(run, "ending"), "not_started") &&
	    code_is(json_text_at(run, "reason.code"), ERR_UNSUPPORTED)) {
		error_fill(detail, ERR_UNSUPPORTED, 0, "%s", message);
		return "refused";
	}
	if (optional && streq(json_text_at(run, "isolation.limits"), "rlimits")) {
		error_fill(detail, ERR_RLIMITS, 0, "it has only rlimits, which cannot be named");
		return "skipped";
	}
	if (message)
		error_fill(detail, ERR_MISMATCH, 0, "%s (%s)", detail->message, message);
	return "FAIL";
}

int suite_judge(const struct suite *suite, size_t index, json_t **row, struct error *err)
{
	const struct trial *trial = &suite->trials[index];
	auto_run struct run run = { 0 };
	auto_json json_t *view = NULL;
	struct error detail = { 0 };

	if (await_run(suite->service, trial, &run, err) < 0 ||
	    run_view(suite->service, &run, &view, err) < 0 ||
	    add_output(suite->service->db, trial->id, view, err) < 0)
		return -1;
	*row = json_object();
	json_put_text(*row, "title", json_text_at(trial->definition, "title"));
	json_put_text(*row, "result", judge(trial->definition, view, &detail));
	json_put_text(*row, "detail", detail.code[0] ? detail.message : NULL);
	json_put(*row, "run", steal(view));
	return 0;
}

void suite_release(struct suite *suite)
{
	for (size_t i = 0; i < suite->count; i++)
		free(suite->trials[i].id);
	free(suite->trials);
	json_decref(suite->catalogue);
	*suite = (struct suite){ 0 };
}
