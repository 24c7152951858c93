/* The exact bytes that are kept of one stream of one step. */
#include "api/feed.h"
#include "api/routes.h"
#include "runs/run_view.h"

static int fill_output(struct feed *feed, struct error *err)
{
	auto_run struct run run = { 0 };
	struct event event;
	int found = event_cursor_next(&feed->cursor, &event, err);

	/* If the run has expired meanwhile, what was sent must not pass for all of it. */
	if (found == 0 && load_named_run(feed->exchange, &run, err) < 0)
		return -1;
	if (found > 0 && event.kind == EVENT_OUTPUT && event.step == feed->step &&
	    event.stream == feed->stream)
		buf_add(&feed->pending, event.data, event.len);
	feed->ended = found == 0 || (found > 0 && event.step > feed->step);
	return found;
}

static int get_output(struct exchange *exchange, enum stream stream, struct error *err)
{
	auto_feed struct feed *feed = NULL;
	int64_t asked = -1;

	if (feed_open(exchange, fill_output, &feed, err) < 0 ||
	    exchange_number(exchange, "step", JOB_MAX_STEPS, &asked, err) < 0 ||
	    run_view_step(feed->cursor.db, feed->id, &feed->job, asked, &feed->step, err) < 0)
		return -1;
	feed->stream = stream;
	return feed_reply(steal(feed), "application/octet-stream");
}

int get_stdout(struct exchange *exchange, struct error *err)
{
	return get_output(exchange, STREAM_STDOUT, err);
}

int get_stderr(struct exchange *exchange, struct error *err)
{
	return get_output(exchange, STREAM_STDERR, err);
}
