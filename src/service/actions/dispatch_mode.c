/* Dispatch mode: the repository has committed the workflow, and the job travels as an input. */
#include "actions/parts.h"

#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

#include "actions/workflow.h"
#include "base/base64.h"
#include "base/clock.h"
#include "base/units.h"
#include "github/rest.h"

#define MAX_PACKED 65000 /* GitHub takes 65,535 characters for all inputs together */
#define GZIP_WINDOW (15 + 16)
#define WORKFLOW_ROUTE "/actions/workflows/" WORKFLOW_NAME

static int pack_job(const struct buf *job, struct buf *packed, struct error *err)
{
	unsigned char zipped[MAX_PACKED / 4 * 3];
	z_stream stream = {
		.next_in = (const Bytef *)job->data,
		.avail_in = (uInt)job->len,
		.next_out = zipped,
		.avail_out = sizeof(zipped),
	};
	int status;

	if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		abort();
	status = deflate(&stream, Z_FINISH);
	deflateEnd(&stream);
	if (status != Z_STREAM_END)
		return error_set(
			err, ERR_JOB_TOO_LARGE,
			"the job (%s) does not compress into the 48 KiB that a dispatch can carry; send less at once, or use commit mode",
			size_text((int64_t)job->len).text);
	base64_encode(packed, zipped, sizeof(zipped) - stream.avail_out);
	return 0;
}

static int dispatch(struct provider_run *provider_run, const struct buf *packed, json_t **reply,
		    struct error *err)
{
	const struct repo *repo = provider_run->repo;
	json_t *body = json_pack("{s:s, s:{s:s, s:s}}", "ref", repo->default_branch, "inputs", "id",
				 provider_run->job->id, "job", packed->data);

	if (!github_is_server(repo->github->api_url))
		json_put(body, "return_run_details", json_true());
	return rest_post_once(repo, WORKFLOW_ROUTE "/dispatches", body, reply, err);
}

/* A dispatch has no idempotency key: if its reply is lost, it is looked for, never repeated. */
static int dispatch_start(const struct plain_actions *actions, struct provider_run *provider_run,
			  struct error *err)
{
	auto_buf struct buf packed = { 0 };
	auto_json json_t *reply = NULL;

	(void)actions;
	if (provider_run->begun)
		return 0;
	if (pack_job(provider_run->job_text, &packed, err) < 0)
		return -1;
	provider_run->begun = true;
	json_put_number(provider_run->state, "asked_ms", now_ms());
	if (provider_run->save(provider_run, err) == 0 &&
	    dispatch(provider_run, &packed, &reply, err) == 0) {
		json_put(provider_run->state, "accepted", json_true());
		json_put_number(provider_run->state, "run",
				json_number_at(reply, "workflow_run_id"));
		return 0;
	}
	provider_run->begun = error_is(err, ERR_GITHUB_UNAVAILABLE);
	if (error_is(err, ERR_GITHUB_REFUSED) || error_is(err, ERR_GITHUB_NOT_FOUND))
		return error_set(
			err, ERR_DISPATCH_REFUSED,
			"%s; check that Actions and the workflow are enabled, and update it with `ranproof init --dispatch`",
			err->message);
	return -1;
}

static int find_run(struct provider_run *provider_run, struct error *err)
{
	auto_free char *title = xasprintf(TITLE_PREFIX "%s", provider_run->job->id), *path = NULL;
	char earliest[TIMESTAMP_SIZE];

	format_timestamp(json_number_at(provider_run->state, "asked_ms") - 5 * MINUTE, earliest);
	path = xasprintf(WORKFLOW_ROUTE "/runs?event=workflow_dispatch&created=%%3E%%3D%.19sZ",
			 earliest);
	return actions_find_run(provider_run, path, "display_title", title, err);
}

/* Nothing can withdraw a dispatch, so its run could still come. */
static int dispatch_give_up(struct provider_run *provider_run, struct error *err)
{
	(void)err;
	return provider_run_end(
		provider_run, ENDING_LOST, ERR_DISPATCH_UNCONFIRMED,
		"no workflow run appeared for the dispatch; look at the Actions page of '%s', and run it again if that is safe",
		provider_run->repo->name);
}

const struct actions_mode dispatch_mode = {
	.permissions = DISPATCH_PERMISSIONS,
	.start = dispatch_start,
	.find = find_run,
	.give_up = dispatch_give_up,
};
