/* POST /webhooks/github. A delivery is acknowledged only once it is on the disk. */
#include "api/routes.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

static int acknowledge(struct exchange *exchange, const char *outcome)
{
	log_debug("delivery received", "delivery", exchange_header(exchange, "x-github-delivery"),
		  "event", exchange_header(exchange, "x-github-event"), "outcome", outcome);
	return reply_json(exchange, streq(outcome, "accepted") ? 202 : 200,
			  json_pack("{s:s}", "outcome", outcome));
}

static int refuse(const struct error *err)
{
	log_warning("delivery refused", "code", err->code, "detail", err->message);
	return -1;
}

/* A server that is stopping cannot suspend the connection, so it blocks for that one commit. */
static int reply_when_stored(struct exchange *exchange, struct error *err)
{
	enum sleep sleep = SLEEP_MISSED;
	int fresh;

	while (sleep == SLEEP_MISSED && !pending_delivery_is_done(&exchange->pending))
		sleep = waiters_sleep(&exchange->server->waiters, &exchange->waiter,
				      monotonic_ms() + HOUR);
	if (sleep == SLEEP_BEGUN)
		return 0;
	if ((fresh = pending_delivery_await(&exchange->pending, err)) < 0)
		return refuse(err);
	return acknowledge(exchange, fresh ? "accepted" : "duplicate");
}

int receive_webhook(struct exchange *exchange, struct error *err)
{
	struct app *app = exchange->server->app;
	struct delivery delivery = {
		.event = exchange_header(exchange, "x-github-event"),
		.guid = exchange_header(exchange, "x-github-delivery"),
		.signature = exchange_header(exchange, "x-hub-signature-256"),
		.content_type = exchange_header(exchange, "content-type"),
		.body = &exchange->body,
	};
	int heeded = app_receive(app, &delivery, &exchange->pending, err);

	if (heeded < 0)
		return refuse(err);
	if (!exchange->pending.guid)
		return acknowledge(exchange, heeded ? "accepted" : "ignored");
	exchange->handler = reply_when_stored;
	exchange_subscribe(exchange, delivery.guid, false);
	inbox_add(&app->inbox, &exchange->pending);
	return reply_when_stored(exchange, err);
}
