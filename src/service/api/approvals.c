/* Approving, denying, and the record of both. */
#include "api/dispatch.h"
#include "api/routes.h"
#include "base/clock.h"
#include "runs/access.h"
#include "runs/approval.h"

#define PLAN_TIMEOUT (15 * SECOND)
#define PLAN_POLL 50
#define PAGE 100

struct decision {
	bool approve;
	char *digest;          /* may be NULL */
	int64_t plan_deadline; /* monotonic */
};

static void decision_release(void *decision)
{
	free(((struct decision *)decision)->digest);
}

/* A run on a repository has a job to approve only once its ref has been resolved. */
static int decide_when_planned(struct exchange *exchange, struct error *err)
{
	const struct decision *decision = exchange->state;
	int64_t deadline = decision->plan_deadline;
	auto_run struct run run = { 0 };

	if (load_named_run(exchange, &run, err) < 0)
		return -1;
	if (approval_decide(exchange->server->service, &exchange->token, &run, decision->approve,
			    decision->digest, err) < 0) {
		bool early = error_is(err, ERR_NOT_PLANNED) && monotonic_ms() <= deadline;

		return early && dispatch_sleep(exchange, monotonic_ms() + PLAN_POLL) ? 0 : -1;
	}
	/* A denial ends the run within moments, so its reply waits for that even without ?wait. */
	if (decision->approve && read_wait(exchange, &deadline, err) < 0)
		return -1;
	return reply_run(exchange, exchange->params.items[0], 200, deadline, err);
}

static int decide(struct exchange *exchange, bool approve, struct error *err)
{
	struct decision *decision =
		exchange_new_state(exchange, sizeof(*decision), decision_release);
	auto_json json_t *body = NULL;
	int64_t unused;

	/* A bad ?wait must be refused before anything is decided. */
	if (read_wait(exchange, &unused, err) < 0 ||
	    (exchange->body.len && json_parse_request(&exchange->body, &body, err) < 0))
		return -1;
	if (json_object_size(body) > (json_text_at(body, "digest") != NULL) || json_is_array(body))
		return error_set(err, ERR_INVALID_REQUEST,
				 "the body may hold only 'digest', a string");
	*decision = (struct decision){ approve, xstrdup(json_text_at(body, "digest")),
				       monotonic_ms() + PLAN_TIMEOUT };
	exchange->handler = decide_when_planned;
	exchange_subscribe(exchange, exchange->params.items[0], true);
	return decide_when_planned(exchange, err);
}

int approve_run(struct exchange *exchange, struct error *err)
{
	return decide(exchange, true, err);
}

int deny_run(struct exchange *exchange, struct error *err)
{
	return decide(exchange, false, err);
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
