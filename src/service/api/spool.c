#include "api/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"

/* Requests share room for one whole workspace, and this much more. */
#define SPARE_ROOM ((int64_t)1 << 30)

int spool_open(struct exchange *exchange, struct error *err)
{
	auto_free char *path =
		xasprintf("%s/spool-XXXXXX", exchange->server->service->config->data_dir);

	if ((exchange->spool = mkostemp(path, O_CLOEXEC)) < 0 || unlink(path) < 0)
		return error_sys(err, "cannot make a file in 'data_dir'");
	return 0;
}

static int charge(struct exchange *exchange, int64_t bytes, struct error *err)
{
	struct server *server = exchange->server;

	exchange->spooled += bytes;
	if (atomic_fetch_add(&server->spooled, bytes) + bytes >
	    server->service->config->policy.limits.workspace_size + SPARE_ROOM)
		return error_retry(err, ERR_BUSY, SECOND,
				   "too many large files are on their way at once; try again");
	return 0;
}

int spool_add(struct exchange *exchange, const char *data, size_t len, struct error *err)
{
	return charge(exchange, (int64_t)len, err) < 0 ? -1
						       : write_all(exchange->spool, data, len, err);
}

static int write_reply(struct exchange *exchange, spool_writer *writer, struct error *err)
{
	/* Charging nothing checks that there is any room at all. */
	if (charge(exchange, 0, err) < 0 || writer(exchange, err) < 0)
		return -1;
	return charge(exchange, lseek(exchange->spool, 0, SEEK_END), err);
}

int spool_reply(struct exchange *exchange, spool_writer *writer, const char *type,
		struct error *err)
{
	sem_t *writers = &exchange->server->spool_writers;
	int status;

	if (spool_open(exchange, err) < 0)
		return -1;
	sem_wait(writers);
	status = write_reply(exchange, writer, err);
	sem_post(writers);
	if (status < 0)
		return -1;
	return reply_with(exchange, 200, type,
			  MHD_create_response_from_fd64((uint64_t)exchange->spooled,
							steal_fd(&exchange->spool)));
}

void spool_release(struct exchange *exchange)
{
	exchange->server->spooled -= exchange->spooled;
	exchange->spooled = 0;
	close_fd(&exchange->spool);
}
