/* A run as server-sent events. */
#include <inttypes.h>

#include "api/credentials.h"
#include "api/feed.h"
#include "api/routes.h"
#include "base/clock.h"
#include "base/text.h"
#include "job/view.h"
#include "runs/run_view.h"

/* A suspended connection does not notice that its client has gone until it next writes. */
#define KEEPALIVE (15 * SECOND)

/* On a whole second, so that many streams share one waking of the event loop. */
static int64_t next_keepalive(void)
{
	return (monotonic_ms() + KEEPALIVE) / SECOND * SECOND;
}

/* Takes over `data`. Only a stored event has a number, and so can be resumed from. */
static void send_event(struct feed *feed, int64_t number, const char *name, json_t *data)
{
	auto_free char *text = json_text(data);

	if (number)
		buf_printf(&feed->pending, "id: %" PRId64 "\n", number);
	buf_printf(&feed->pending, "event: %s\ndata: %s\n\n", name, text);
	json_decref(data);
}

static int send_stored(struct feed *feed, struct error *err)
{
	struct event event;
	int found = event_cursor_next(&feed->cursor, &event, err);
	json_t *view;

	/* The stream may have been opened before the run was planned. */
	if (found > 0 && feed->job.step_count == 0 &&
	    run_view_job(feed->cursor.db, feed->id, &feed->job, err) < 0)
		return -1;
	if (found > 0 && (view = view_event(&feed->job, &event)))
		send_event(feed, event.number, event_name(event.kind), view);
	return found;
}

static bool send_state(struct feed *feed, const struct run *run)
{
	auto_free char *state = xasprintf("%s %d", run->state, run->html_url != NULL);

	if (run_is_done(run) || streq(state, feed->last_state))
		return false;
	replace_string(&feed->last_state, state);
	send_event(feed, 0, "state",
		   credentials_redact(feed->exchange,
				      run_view_summary(feed->exchange->server->service, run)));
	return true;
}

static int send_done(struct feed *feed, const struct run *run, struct error *err)
{
	json_t *json;

	if (run_view(feed->exchange->server->service, run, &json, err) < 0)
		return -1;
	send_event(feed, 0, "done", json);
	feed->ended = true;
	return 1;
}

static int wait_for_more(struct feed *feed)
{
	struct exchange *exchange = feed->exchange;
	enum sleep sleep;

	if (monotonic_ms() >= exchange->deadline) {
		exchange->deadline = next_keepalive();
		buf_puts(&feed->pending, ": still here\n\n");
		return 1;
	}
	sleep = waiters_sleep(&exchange->server->waiters, &exchange->waiter, exchange->deadline);
	feed->ended = sleep == SLEEP_CLOSED;
	return sleep == SLEEP_MISSED;
}

/* The run is read before its events, so that if it is done, they are all there. */
static int fill_events(struct feed *feed, struct error *err)
{
	auto_run struct run run = { 0 };
	int found;

	if (load_named_run(feed->exchange, &run, err) < 0)
		return -1;
	if (send_state(feed, &run))
		return 1;
	if ((found = send_stored(feed, err)) != 0)
		return found;
	return run_is_done(&run) ? send_done(feed, &run, err) : wait_for_more(feed);
}

int stream_events(struct exchange *exchange, struct error *err)
{
	const char *last = exchange_header(exchange, "last-event-id");
	auto_feed struct feed *feed = NULL;

	if (feed_open(exchange, fill_events, &feed, err) < 0)
		return -1;
	if (last && last[0] && !parse_number(last, INT64_MAX, &feed->cursor.after))
		return error_set(err, ERR_INVALID_REQUEST,
				 "Last-Event-ID must be the id of an event");
	exchange->deadline = next_keepalive();
	exchange_subscribe(exchange, feed->id, false);
	return feed_reply(steal(feed), "text/event-stream");
}
