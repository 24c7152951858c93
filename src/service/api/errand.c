#include "api/errand.h"

#include <errno.h>

#include "api/spool.h"
#include "base/clock.h"
#include "base/id.h"

#define MAX_ERRANDS 256

struct errand {
	errand_function *function;
	pthread_t thread;
	atomic_bool done;
	bool failed;
	json_t *reply;
	struct error fault;
};

static void *run_errand(void *context)
{
	struct exchange *exchange = context;
	struct errand *errand = exchange->errand;

	if (exchange->reply_type)
		errand->failed = spool_fill(exchange, errand->function, &errand->fault) < 0;
	else
		errand->failed = errand->function(exchange, &errand->reply, &errand->fault) < 0;
	errand->done = true;
	watch_notify(&exchange->server->watch, exchange->subject, true);
	exchange->server->errands--;
	return NULL;
}

static int await_errand(struct exchange *exchange, struct error *err)
{
	struct errand *errand = exchange->errand;

	while (!errand->done) {
		enum sleep sleep = watch_sleep(&exchange->server->watch, &exchange->watcher,
					       monotonic_ms() + MINUTE);

		if (sleep == SLEEP_BEGUN)
			return 0;
		if (sleep == SLEEP_CLOSED)
			return error_retry(err, ERR_BUSY, SECOND, "the service is stopping");
	}
	if (errand->failed) {
		*err = errand->fault;
		return -1;
	}
	if (errand->reply)
		return reply_json(exchange, exchange->status ? exchange->status : 200,
				  steal(errand->reply));
	return exchange->reply_type ? spool_reply(exchange, exchange->reply_type, err)
				    : reply_nothing(exchange);
}

int errand_start(struct exchange *exchange, errand_function *function, struct error *err)
{
	auto_free char *id = id_new("errand_");

	exchange->errand = xcalloc(1, sizeof(struct errand));
	exchange->errand->function = function;
	exchange->handler = await_errand;
	exchange_watch(exchange, id, true);
	if (++exchange->server->errands > MAX_ERRANDS ||
	    pthread_create(&exchange->errand->thread, NULL, run_errand, exchange) != 0) {
		exchange->server->errands--;
		free_pointer(&exchange->errand);
		return error_retry(
			err, ERR_BUSY, SECOND,
			"too many requests are waiting for GitHub or the runner; try again");
	}
	return await_errand(exchange, err);
}

void errand_free(struct errand *errand)
{
	if (!errand)
		return;
	pthread_join(errand->thread, NULL);
	json_decref(errand->reply);
	free(errand);
}
