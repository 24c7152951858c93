#include "api/feed.h"

#include <string.h>

#include "api/credentials.h"
#include "api/routes.h"
#include "base/log.h"
#include "runs/run_view.h"

#define BLOCK_SIZE 16384

int feed_open(struct exchange *exchange, feed_filler *fill, struct feed **feed, struct error *err)
{
	struct db *db = exchange->server->service->db;
	auto_run struct run run = { 0 };

	if (load_named_run(exchange, &run, err) < 0)
		return -1;
	*feed = xcalloc(1, sizeof(**feed));
	**feed = (struct feed){ exchange, fill, steal(run.id) };
	(*feed)->cursor = (struct event_cursor){ db, (*feed)->id };
	return run_view_job(db, (*feed)->id, &(*feed)->job, err);
}

static int refill(struct feed *feed, struct error *err)
{
	if (feed->ended)
		return 0;
	return credentials_confirm(feed->exchange, err) < 0 ? -1 : feed->fill(feed, err);
}

static ssize_t on_read(void *context, uint64_t position, char *out, size_t room)
{
	struct feed *feed = context;
	struct error err;
	size_t len;

	(void)position;
	while (feed->sent == feed->pending.len) {
		int filled;

		buf_release(&feed->pending);
		feed->sent = 0;
		if ((filled = refill(feed, &err)) < 0) {
			log_warning(err.message, "run", feed->id);
			return MHD_CONTENT_READER_END_WITH_ERROR;
		}
		if (!filled)
			return feed->ended ? MHD_CONTENT_READER_END_OF_STREAM : 0;
	}
	len = feed->pending.len - feed->sent < room ? feed->pending.len - feed->sent : room;
	memcpy(out, feed->pending.data + feed->sent, len);
	feed->sent += len;
	return (ssize_t)len;
}

static void on_free(void *context)
{
	struct feed *feed = context;

	feed_release(&feed);
}

int feed_reply(struct feed *feed, const char *type)
{
	struct MHD_Response *response = MHD_create_response_from_callback(
		MHD_SIZE_UNKNOWN, BLOCK_SIZE, on_read, feed, on_free);

	/* Otherwise nginx would hold events back. */
	if (response)
		MHD_add_response_header(response, "X-Accel-Buffering", "no");
	return reply_with(feed->exchange, 200, type, response);
}

void feed_release(struct feed **feed)
{
	if (!*feed)
		return;
	event_cursor_release(&(*feed)->cursor);
	job_release(&(*feed)->job);
	buf_release(&(*feed)->pending);
	free((*feed)->last_state);
	free((*feed)->id);
	free_pointer(feed);
}
