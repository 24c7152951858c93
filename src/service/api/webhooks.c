/*
 * POST /webhooks/github. A delivery is checked on the event loop, which needs no store, and is
 * acknowledged only once the inbox has put it on the disk.
 */
#include "api/routes.h"

#include "api/dispatch.h"
#include "base/log.h"
#include "base/text.h"
#include "store/time_limits.h"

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

/* On the inbox's thread, which every delivery waits for. The reply is left to the event loop. */
static void on_stored(void *context)
{
	struct exchange *exchange = context;

	exchange->may_have_written = db_thread_has_committed();
	dispatch_resume(exchange);
}

static int reply_when_stored(struct exchange *exchange, struct error *err)
{
	const struct pending_delivery *pending = exchange->state;

	if (!pending->fault)
		return acknowledge(exchange, pending->is_new ? "accepted" : "duplicate");
	*err = *pending->fault;
	return refuse(err);
}

static void release_pending(void *pending)
{
	pending_delivery_release(pending);
}

int receive_webhook(struct exchange *exchange, struct error *err)
{
	struct pending_delivery *pending =
		exchange_new_state(exchange, sizeof(*pending), release_pending);
	struct app *app = exchange->server->app;
	struct delivery delivery = {
		.event = exchange_header(exchange, "x-github-event"),
		.guid = exchange_header(exchange, "x-github-delivery"),
		.signature = exchange_header(exchange, "x-hub-signature-256"),
		.content_type = exchange_header(exchange, "content-type"),
		.body = &exchange->body,
	};
	int wanted = app_receive(app, &delivery, pending, err);

	if (wanted <= 0)
		return wanted < 0 ? refuse(err) : acknowledge(exchange, "ignored");
	/* The signature is a credential. Its share of the connections bounds the inbox. */
	exchange_drop_body(exchange);
	if (conn_limits_charge(exchange->usage, "webhooks", err) < 0 ||
	    dispatch_suspend(exchange, err) < 0)
		return refuse(err);
	exchange->handler = reply_when_stored;
	inbox_add(&app->inbox, pending, on_stored, exchange);
	return 0;
}
