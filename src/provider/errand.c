#include "provider/errand.h"

#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/unix.h"
#include "wire/entry.h"

/* Longer than a fetch or one of our steps may be silent for. */
#define PATIENCE HOUR

int errand_send(const char *socket_path, const struct order *order, const struct job *job,
		struct error *err)
{
	const struct timeval patience = { PATIENCE / SECOND };
	auto_with(buf_wipe) struct buf text = { 0 };
	auto_close int fd = -1;

	if (!socket_path)
		return error_set(err, "not_configured", "workspaces need a runner");
	order_encode(order, &text);
	if (job)
		job_encode(job, &text);
	if (unix_connect(socket_path, &fd, err) < 0 || write_all(fd, text.data, text.len, err) < 0)
		return error_retry(err, "runner_unavailable", 1,
				   "%s; check that `ranproof runner` is running", err->message);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	return steal_fd(&fd);
}

static int follow(int connection, struct result *result, struct error *err)
{
	auto_with(event_reader_release) struct event_reader reader = { 0 };
	char chunk[ENTRY_CHUNK];

	while (!result->ended) {
		int len = entry_read(connection, chunk, sizeof(chunk), err), more;
		struct event event;

		if (len < 0)
			return error_retry(err, "runner_lost", 1,
					   "the runner went away before the job ended; try again");
		event_reader_add(&reader, chunk, (size_t)len);
		while ((more = event_reader_next(&reader, &event, err)) > 0)
			if (result_add(result, &event, err) < 0)
				return -1;
		if (more < 0)
			return -1;
	}
	return 0;
}

int errand_run(const char *socket_path, const struct order *order, const struct job *job,
	       struct result *result, struct error *err)
{
	auto_close int connection = errand_send(socket_path, order, job, err);

	result_init(result, job);
	return connection < 0 ? -1 : follow(connection, result, err);
}
