/* The exact bytes that are kept of one stream of one step. */
#include "api/feed.h"
#include "api/routes.h"
#include "runs/run_view.h"

struct output_feed {
	struct feed feed;
	int step;
	enum stream stream;
};

static int fill_output(struct exchange *exchange, struct error *err)
{
	struct output_feed *output = exchange->state;
	struct feed *feed = &output->feed;

	while (!feed->ended && !feed_is_full(feed)) {
		auto_run struct run run = { 0 };
		struct event event;
		int found = feed_next(feed, &event, err);

		/* If the run has expired meanwhile, what was sent must not pass for all of it. */
		if (found < 0 || (found == 0 && load_named_run(exchange, &run, err) < 0))
			return -1;
		if (found && event.kind == EVENT_OUTPUT && event.step == output->step &&
		    event.stream == output->stream)
			buf_add(&feed->pending, event.data, event.len);
		feed->ended = !found || event.step > output->step;
	}
	return 0;
}

static int get_output(struct exchange *exchange, enum stream stream, struct error *err)
{
	struct output_feed *output = exchange_new_state(exchange, sizeof(*output), feed_release);
	struct feed *feed = &output->feed;
	int64_t asked = -1;

	if (feed_open(exchange, feed, err) < 0 ||
	    exchange_number(exchange, "step", JOB_MAX_STEPS, &asked, err) < 0 ||
	    run_view_step(feed->cursor.db, feed->id, &feed->job, asked, &output->step, err) < 0)
		return -1;
	output->stream = stream;
	return feed_reply(exchange, fill_output, "application/octet-stream");
}

int get_stdout(struct exchange *exchange, struct error *err)
{
	return get_output(exchange, STREAM_STDOUT, err);
}

int get_stderr(struct exchange *exchange, struct error *err)
{
	return get_output(exchange, STREAM_STDERR, err);
}
