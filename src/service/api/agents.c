/* Starting, reading and cancelling an agent. */
#include "api/dispatch.h"
#include "api/routes.h"
#include "base/text.h"

struct agent_wait {
	unsigned status;
	int64_t deadline;
};

/* A wait ends when the agent is done or, unless it was just cancelled, needs approval. */
static int reply_when_stopped(struct exchange *exchange, struct error *err)
{
	const struct agent_wait *wait = exchange->state;
	bool cancelled = wait->status == MHD_HTTP_ACCEPTED;
	auto_json json_t *json = NULL;
	const char *state;

	if (agent_view(exchange->server->agents, &exchange->token, exchange->params.items[0],
		       exchange->waiter.id, &json, err) < 0)
		return -1;
	state = json_text_at(json, "state");
	if ((cancelled ? !streq(state, "done") : streq(state, "running")) &&
	    dispatch_sleep(exchange, wait->deadline))
		return 0;
	return reply_json(exchange, wait->status, steal(json));
}

static int reply_agent(struct exchange *exchange, const char *id, unsigned status, int64_t deadline,
		       struct error *err)
{
	struct agent_wait *wait = exchange_new_state(exchange, sizeof(*wait), NULL);

	*wait = (struct agent_wait){ status, deadline };
	exchange->handler = reply_when_stopped;
	exchange_subscribe(exchange, id, true);
	return reply_when_stopped(exchange, err);
}

int start_agent(struct exchange *exchange, struct error *err)
{
	auto_json json_t *request = NULL;
	auto_free char *id = NULL;
	int64_t deadline;

	if (read_wait(exchange, &deadline, err) < 0 ||
	    json_parse_request(&exchange->body, &request, err) < 0 ||
	    agent_start(exchange->server->agents, &exchange->token, exchange->params.items[0],
			request, &id, err) < 0)
		return -1;
	exchange->created = xstrdup(id);
	return reply_agent(exchange, id, MHD_HTTP_CREATED, deadline, err);
}

int get_agent(struct exchange *exchange, struct error *err)
{
	int64_t deadline;

	if (read_wait(exchange, &deadline, err) < 0)
		return -1;
	return reply_agent(exchange, exchange->params.items[1], MHD_HTTP_OK, deadline, err);
}

int cancel_agent(struct exchange *exchange, struct error *err)
{
	char **params = exchange->params.items;
	int64_t deadline;

	if (read_wait(exchange, &deadline, err) < 0 ||
	    agent_cancel(exchange->server->agents, &exchange->token, params[0], params[1], err) < 0)
		return -1;
	return reply_agent(exchange, params[1], MHD_HTTP_ACCEPTED, deadline, err);
}
