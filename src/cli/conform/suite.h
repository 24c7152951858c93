/*
 * The result contract, as cases that any provider can be put through. Each is a way in which some
 * other sandbox has been reported to get it wrong. In cases.json, a case has:
 *
 *   request       as for POST /v1/runs. One with `js` is for `wasm`, and any other for the rest
 *   expect        see conform/match.h. Besides a run's fields, there are `output`, the first output
 *                 events, and `kept_sha256`, the digest of all that was kept of stdout
 *   live          if present, it is only for providers whose `live_output` is the same
 *   cancel_after  how many output events to wait for, and then cancel. Such a case comes first
 *   optional      a provider may lack this, if it says so
 */
#pragma once

#include "github/repo.h"
#include "runs/service.h"

struct trial {
	const json_t *definition;
	char *id; /* of its run */
};

struct suite {
	struct service *service;
	json_t *catalogue;
	struct trial *trials;
	size_t count;
};

#define auto_suite auto_with(suite_release)

/* Adds the tasks that the cases name. The service's configuration needs them as its own. */
int suite_project(struct project *project, struct error *err);

/* Submits the cases that apply. `repo_name` may be NULL. Release `suite` in any case. */
int suite_submit(struct suite *suite, struct service *service, const char *provider,
		 const char *repo_name, struct error *err);

/* Waits for a trial, and gives {"title", "result", "detail", "run"}. Call it for each, in order. */
int suite_judge(const struct suite *suite, size_t index, json_t **row, struct error *err);

void suite_release(struct suite *suite);
