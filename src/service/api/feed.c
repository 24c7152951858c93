#include "api/feed.h"

#include <string.h>
#include <sys/param.h>

#include "api/dispatch.h"
#include "api/routes.h"
#include "base/log.h"
#include "runs/run_view.h"

#define BLOCK_SIZE 16384
#define BATCH_BYTES 32768
#define BATCH_EVENTS 256

int feed_open(struct exchange *exchange, struct feed *feed, struct error *err)
{
	struct db *db = exchange->server->service->db;
	auto_run struct run run = { 0 };

	if (load_named_run(exchange, &run, err) < 0)
		return -1;
	feed->id = steal(run.id);
	feed->cursor = (struct event_cursor){ db, feed->id };
	return run_view_job(db, feed->id, &feed->job, err);
}

int feed_next(struct feed *feed, struct event *event, struct error *err)
{
	feed->events_read++;
	return event_cursor_next(&feed->cursor, event, err);
}

bool feed_is_full(const struct feed *feed)
{
	return feed->pending.len >= BATCH_BYTES || feed->events_read >= BATCH_EVENTS;
}

/* On the event loop. Returning 0 is right only with the connection suspended. */
static ssize_t on_read(void *context, uint64_t position, char *out, size_t room)
{
	struct exchange *exchange = context;
	struct feed *feed = exchange->state;
	size_t len = MIN(feed->pending.len - feed->sent, room);

	(void)position;
	if (len) {
		memcpy(out, feed->pending.data + feed->sent, len);
		feed->sent += len;
		return (ssize_t)len;
	}
	if (feed->ended && !exchange->failed)
		return MHD_CONTENT_READER_END_OF_STREAM;
	buf_release(&feed->pending);
	feed->sent = feed->events_read = 0;
	if (!exchange->failed &&
	    dispatch_to_pool(exchange, exchange->handler, &exchange->error) == 0)
		return 0;
	log_warning(exchange->error.message, "run", feed->id);
	return MHD_CONTENT_READER_END_WITH_ERROR;
}

int feed_reply(struct exchange *exchange, handler *fill, const char *type)
{
	struct MHD_Response *response = MHD_create_response_from_callback(
		MHD_SIZE_UNKNOWN, BLOCK_SIZE, on_read, exchange, NULL);

	/* Otherwise nginx would hold events back. */
	if (response)
		MHD_add_response_header(response, "X-Accel-Buffering", "no");
	exchange->handler = fill;
	return reply_with(exchange, 200, type, response);
}

void feed_release(void *state)
{
	struct feed *feed = state;

	event_cursor_release(&feed->cursor);
	job_release(&feed->job);
	buf_release(&feed->pending);
	free(feed->id);
}
