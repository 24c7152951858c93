/* Starting, reading and cancelling an agent. */
#include "api/routes.h"
#include "base/clock.h"
#include "base/text.h"

/* A wait ends when the agent is done or, unless it was just cancelled, needs approval. */
static int reply_when_stopped(struct exchange *exchange, struct error *err)
{
	for (;;) {
		auto_json json_t *json = NULL;
		enum sleep sleep = SLEEP_CLOSED;
		const char *state;

		if (agent_view(exchange->server->agents, &exchange->token,
			       exchange->params.items[0], exchange->subject, &json, err) < 0)
			return -1;
		state = json_text_at(json, "state");
		if ((streq(state, "running") ||
		     (exchange->status == MHD_HTTP_ACCEPTED && !streq(state, "done"))) &&
		    monotonic_ms() < exchange->deadline)
			sleep = waiters_sleep(&exchange->server->waiters, &exchange->waiter,
					      exchange->deadline);
		if (sleep != SLEEP_MISSED)
			return sleep == SLEEP_BEGUN
				       ? 0
				       : reply_json(exchange, exchange->status, steal(json));
	}
}

static int reply_agent(struct exchange *exchange, const char *id, unsigned status,
		       struct error *err)
{
	exchange->status = status;
	exchange->handler = reply_when_stopped;
	exchange_subscribe(exchange, id, true);
	return reply_when_stopped(exchange, err);
}

int start_agent(struct exchange *exchange, struct error *err)
{
	auto_json json_t *request = NULL;
	auto_free char *id = NULL;

	if (read_wait(exchange, err) < 0 ||
	    json_parse_request(&exchange->body, &request, err) < 0 ||
	    agent_start(exchange->server->agents, &exchange->token, exchange->params.items[0],
			request, &id, err) < 0)
		return -1;
	return reply_agent(exchange, id, MHD_HTTP_CREATED, err);
}

int get_agent(struct exchange *exchange, struct error *err)
{
	return read_wait(exchange, err) < 0
		       ? -1
		       : reply_agent(exchange, exchange->params.items[1], MHD_HTTP_OK, err);
}

int cancel_agent(struct exchange *exchange, struct error *err)
{
	char **params = exchange->params.items;

	if (read_wait(exchange, err) < 0 ||
	    agent_cancel(exchange->server->agents, &exchange->token, params[0], params[1], err) < 0)
		return -1;
	return reply_agent(exchange, params[1], MHD_HTTP_ACCEPTED, err);
}
