/* Approving, denying, and the record of both. */
#include "api/routes.h"
#include "base/clock.h"
#include "runs/access.h"
#include "runs/approval.h"

#define PLAN_TIMEOUT (15 * SECOND)
#define PLAN_POLL 50
#define PAGE 100

/* A run on a repository has a job to approve only once its ref has been resolved. */
static int decide(struct exchange *exchange, bool approve, struct error *err)
{
	const char *digest = exchange->params.len > 1 ? exchange->params.items[1] : NULL;

	for (;;) {
		auto_run struct run run = { 0 };
		enum sleep sleep;

		if (load_named_run(exchange, &run, err) < 0)
			return -1;
		if (approval_decide(exchange->server->service, &exchange->token, &run, approve,
				    digest, err) == 0)
			break;
		if (!error_is(err, ERR_NOT_PLANNED) || monotonic_ms() > exchange->deadline)
			return -1;
		sleep = waiters_sleep(&exchange->server->waiters, &exchange->waiter,
				      monotonic_ms() + PLAN_POLL);
		if (sleep != SLEEP_MISSED)
			return sleep == SLEEP_BEGUN ? 0 : -1;
	}
	/* A denial ends the run within moments, and the reply waits for that unasked. */
	if (approve && read_wait(exchange, err) < 0)
		return -1;
	return reply_run(exchange, exchange->params.items[0], 200, err);
}

static int approve_when_planned(struct exchange *exchange, struct error *err)
{
	return decide(exchange, true, err);
}

static int prepare(struct exchange *exchange, struct error *err)
{
	auto_json json_t *body = NULL;

	if (read_wait(exchange, err) < 0 ||
	    (exchange->body.len && json_parse_request(&exchange->body, &body, err) < 0))
		return -1;
	if (json_object_size(body) > (json_text_at(body, "digest") != NULL) || json_is_array(body))
		return error_set(err, ERR_INVALID_REQUEST,
				 "the body may hold only 'digest', a string");
	if (json_text_at(body, "digest"))
		list_add(&exchange->params, json_text_at(body, "digest"));
	exchange->deadline = monotonic_ms() + PLAN_TIMEOUT;
	exchange_subscribe(exchange, exchange->params.items[0], true);
	return 0;
}

int approve_run(struct exchange *exchange, struct error *err)
{
	exchange->handler = approve_when_planned;
	return prepare(exchange, err) < 0 ? -1 : decide(exchange, true, err);
}

int deny_run(struct exchange *exchange, struct error *err)
{
	return prepare(exchange, err) < 0 ? -1 : decide(exchange, false, err);
}

int list_approvals(struct exchange *exchange, struct error *err)
{
	const struct service *service = exchange->server->service;
	const char *before = exchange_argument(exchange, "before");
	auto_json json_t *approvals = json_array();
	auto_list struct list ids = { 0 };

	if (!access_may_approve(&exchange->token, NULL))
		return error_set(err, ERR_FORBIDDEN, "that takes the scope 'approve'");
	if (approval_list(service->db, !exchange_argument(exchange, "all"), before, PAGE, &ids,
			  err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		auto_approval struct approval approval = { 0 };
		json_t *view;

		if (approval_load(service->db, ids.items[i], &approval, err) < 0)
			return -1;
		if (!approval.run_id || !access_may_approve(&exchange->token, approval.repo))
			continue;
		if (approval_view(service->db, &approval, &view, err) < 0)
			return -1;
		json_array_append_new(approvals, view);
	}
	return reply_json(exchange, 200,
			  json_pack("{s:O, s:s?}", "approvals", approvals, "next",
				    ids.len == PAGE ? ids.items[PAGE - 1] : NULL));
}
