/* The routes that warm runners on Actions call. */
#include "api/routes.h"

#include <string.h>
#include <sys/param.h>

#include "actions/warm_calls.h"
#include "api/dispatch.h"
#include "base/clock.h"
#include "base/text.h"
#include "wire/live.h"

/* Less than proxies commonly allow a silent request. */
#define ORDERS_WAIT (20 * SECOND)
#define MAX_ORDER 100
#define MAX_GREETING 32768

/* How long a runner with nothing to do should go on trying to reach us. */
#define LONGEST_RETRY (30 * SECOND)

static const char *credential_of(const struct exchange *exchange)
{
	const char *credential = exchange_credential(exchange, "Bearer");

	return credential ? credential : "";
}

static int find_actions(const struct exchange *exchange, struct actions **actions,
			struct error *err)
{
	*actions = exchange->server->actions;
	return *actions ? 0 : error_set(err, ERR_UNAUTHORIZED, "this service starts no runners");
}

static int find_caller(const struct exchange *exchange, struct actions **actions,
		       struct warm_runner *runner, struct error *err)
{
	return find_actions(exchange, actions, err) < 0
		       ? -1
		       : warm_authenticate(*actions, credential_of(exchange), runner, err);
}

int expect_runner(struct exchange *exchange, struct error *err)
{
	auto_warm_runner struct warm_runner runner = { 0 };
	struct actions *actions;

	exchange->max_body = MAX_GREETING;
	if (exchange->route->handler == greet_runner)
		return 0;
	exchange->max_body = 2 * (LIVE_BATCH_BYTES + EVENT_MAX_DATA);
	return find_caller(exchange, &actions, &runner, err);
}

/* The body is the reply that the runner got from GitHub's issuer of OIDC tokens, unchanged. */
int greet_runner(struct exchange *exchange, struct error *err)
{
	auto_json json_t *body = NULL;
	struct actions *actions;
	const char *token;
	int64_t retry_ms;

	if (json_parse_request(&exchange->body, &body, err) < 0 ||
	    find_actions(exchange, &actions, err) < 0)
		return -1;
	token = json_text_at(body, "value");
	if (warm_hello(actions, credential_of(exchange), exchange->params.items[0],
		       token ? token : "", err) < 0)
		return -1;
	retry_ms = MIN(MAX(actions->config->actions.idle, SECOND), LONGEST_RETRY);
	return reply_json(exchange, 200, json_pack("{s:I}", "patience_ms", (json_int_t)retry_ms));
}

struct order_wait {
	char last_order[MAX_ORDER + 1];
	int64_t deadline;
};

static int reply_when_order_changes(struct exchange *exchange, struct error *err)
{
	const struct order_wait *wait = exchange->state;
	auto_warm_runner struct warm_runner runner = { 0 };
	auto_free char *order = NULL;
	struct actions *actions;

	if (find_caller(exchange, &actions, &runner, err) < 0)
		return -1;
	order = warm_order(&runner);
	if (streq(order, wait->last_order) && dispatch_sleep(exchange, wait->deadline))
		return 0;
	return reply_text(exchange, 200, "text/plain", order, strlen(order));
}

/* The body is the last order that the runner was given. */
int give_order(struct exchange *exchange, struct error *err)
{
	struct order_wait *wait = exchange_new_state(exchange, sizeof(*wait), NULL);
	auto_warm_runner struct warm_runner runner = { 0 };
	struct actions *actions;

	if (find_caller(exchange, &actions, &runner, err) < 0)
		return -1;
	memcpy(wait->last_order, buf_text(&exchange->body), MIN(exchange->body.len, MAX_ORDER));
	wait->deadline = monotonic_ms() + ORDERS_WAIT;
	exchange->handler = reply_when_order_changes;
	exchange_subscribe(exchange, runner.id, false);
	return reply_when_order_changes(exchange, err);
}

int give_job(struct exchange *exchange, struct error *err)
{
	auto_warm_runner struct warm_runner runner = { 0 };
	auto_buf struct buf job = { 0 };
	struct actions *actions;

	if (find_caller(exchange, &actions, &runner, err) < 0 ||
	    warm_take(actions, &runner, exchange->params.items[0], &job, err) < 0)
		return -1;
	return reply_text(exchange, 200, "text/plain", buf_text(&job), job.len);
}

int take_events(struct exchange *exchange, struct error *err)
{
	auto_warm_runner struct warm_runner runner = { 0 };
	const char *id = exchange->params.items[0];
	struct actions *actions;
	int64_t count;

	if (find_caller(exchange, &actions, &runner, err) < 0 ||
	    warm_deliver(actions, &runner, id, &exchange->body, &count, err) < 0)
		return -1;
	return reply_json(exchange, 200, json_pack("{s:I}", "count", (json_int_t)count));
}
