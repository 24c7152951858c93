/* The exact bytes that are kept of one stream of one step. */
#include "engine/report.h"
#include "server/feed.h"
#include "server/routes.h"

static int fill_output(struct feed *feed, struct error *err)
{
	struct event event;
	int found = event_cursor_next(&feed->cursor, &event, err);

	if (found > 0 && event.kind == EVENT_OUTPUT && event.step == feed->step &&
	    event.stream == feed->stream)
		buf_add(&feed->pending, event.data, event.len);
	feed->ended = found == 0 || (found > 0 && event.step > feed->step);
	return found;
}

static int choose_step(struct feed *feed, struct error *err)
{
	size_t first = first_public_step(&feed->job);
	auto_result struct result result = { 0 };
	int64_t asked = -1;

	if (exchange_number(feed->exchange, "step", JOB_MAX_STEPS, &asked, err) < 0)
		return -1;
	if (asked >= 0) {
		feed->step = (int)(first + (size_t)asked);
		if ((size_t)feed->step >= public_steps_end(&feed->job))
			return error_set(err, "not_found", "the run has %zu steps, numbered from 0",
					 public_steps_end(&feed->job) - first);
		return 0;
	}
	if (report_result(feed->cursor.db, feed->id, &feed->job, &result, err) < 0)
		return -1;
	feed->step = result_main_step(&result);
	return 0;
}

static int get_output(struct exchange *exchange, enum stream stream, struct error *err)
{
	auto_feed struct feed *feed = NULL;

	if (feed_open(exchange, fill_output, &feed, err) < 0 || choose_step(feed, err) < 0)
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
