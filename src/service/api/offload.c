#include "api/offload.h"

#include <errno.h>

#include "api/spool.h"
#include "base/clock.h"
#include "base/id.h"

#define MAX_OFFLOADS 256

struct offload {
	offload_function *function;
	pthread_t thread;
	atomic_bool done;
	bool failed;
	json_t *reply;
	struct error fault;
};

static void *run_offload(void *context)
{
	struct exchange *exchange = context;
	struct offload *offload = exchange->offload;

	if (exchange->reply_type)
		offload->failed = spool_fill(exchange, offload->function, &offload->fault) < 0;
	else
		offload->failed = offload->function(exchange, &offload->reply, &offload->fault) < 0;
	offload->done = true;
	waiters_notify(&exchange->server->waiters, exchange->subject, true);
	exchange->server->offloads--;
	return NULL;
}

static int await_offload(struct exchange *exchange, struct error *err)
{
	struct offload *offload = exchange->offload;

	while (!offload->done) {
		enum sleep sleep = waiters_sleep(&exchange->server->waiters, &exchange->waiter,
						 monotonic_ms() + MINUTE);

		if (sleep == SLEEP_BEGUN)
			return 0;
		if (sleep == SLEEP_CLOSED)
			return error_retry(err, ERR_BUSY, SECOND, "the service is stopping");
	}
	if (offload->failed) {
		*err = offload->fault;
		return -1;
	}
	if (offload->reply)
		return reply_json(exchange, exchange->status ? exchange->status : 200,
				  steal(offload->reply));
	return exchange->reply_type ? spool_reply(exchange, exchange->reply_type, err)
				    : reply_nothing(exchange);
}

int offload_start(struct exchange *exchange, offload_function *function, struct error *err)
{
	auto_free char *id = id_new("offload_");

	exchange->offload = xcalloc(1, sizeof(struct offload));
	exchange->offload->function = function;
	exchange->handler = await_offload;
	exchange_subscribe(exchange, id, true);
	if (++exchange->server->offloads > MAX_OFFLOADS ||
	    pthread_create(&exchange->offload->thread, NULL, run_offload, exchange) != 0) {
		exchange->server->offloads--;
		free_pointer(&exchange->offload);
		return error_retry(
			err, ERR_BUSY, SECOND,
			"too many requests are waiting for GitHub or the runner; try again");
	}
	return await_offload(exchange, err);
}

void offload_free(struct offload *offload)
{
	if (!offload)
		return;
	pthread_join(offload->thread, NULL);
	json_decref(offload->reply);
	free(offload);
}
