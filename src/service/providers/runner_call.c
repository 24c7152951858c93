#include "providers/runner_call.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "providers/event_sink.h"
#include "wire/entry.h"

/* Longer than a fetch or one of our steps may be silent for. */
#define SILENCE_TIMEOUT HOUR

int runner_call_send(int connection, const struct order *order, const struct job *job,
		     struct error *err)
{
	const struct timeval timeout = { SILENCE_TIMEOUT / SECOND };
	auto_with(buf_wipe) struct buf text = { 0 };

	order_encode(order, &text);
	if (job)
		job_encode(job, &text);
	if (write_all(connection, text.data, text.len, err) < 0)
		return error_retry(err, ERR_RUNNER_UNAVAILABLE, 1, "the runner hung up: %s",
				   err->message);
	setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	return 0;
}

static int read_result(int connection, struct result *result, struct error *err)
{
	auto_with(event_reader_release) struct event_reader reader = { 0 };
	char chunk[ENTRY_CHUNK];
	int64_t received = 0;

	while (!result->ended) {
		int len = entry_read(connection, chunk, sizeof(chunk), err), more;
		struct event event;

		if (len < 0)
			return error_retry(err, ERR_RUNNER_LOST, 1,
					   "the runner went away before the job ended; try again");
		if (event_sink_check_size(result->job, received += len, err) < 0)
			return -1;
		event_reader_add(&reader, chunk, (size_t)len);
		while ((more = event_reader_next(&reader, &event, err)) > 0)
			if (result_add(result, &event, err) < 0)
				return -1;
		if (more < 0)
			return -1;
	}
	return 0;
}

int runner_call_run(int connection, const struct order *order, const struct job *job,
		    struct result *result, struct error *err)
{
	result_init(result, job);
	return runner_call_send(connection, order, job, err) < 0
		       ? -1
		       : read_result(connection, result, err);
}
