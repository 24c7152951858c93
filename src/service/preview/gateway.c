#include "preview/gateway.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "preview/preview_conn.h"
#include "store/time_limits.h"

#define PAUSE_MS 10

#define MAX_CONNECTIONS 1024
#define MAX_UNAUTH 512

/* Each connection has a thread. The extra few are for those that are being closed. */
#define MAX_THREADS (MAX_CONNECTIONS + MAX_UNAUTH + 64)

struct accepted {
	struct gateway *gateway;
	int client;
};

static void close_accepted(struct accepted *accepted)
{
	struct gateway *gateway = accepted->gateway;

	close(accepted->client);
	free(accepted);
	gateway->threads--;
}

static void *run_connection(void *context)
{
	struct accepted *accepted = context;

	db_thread_limit(DB_REQUEST_LIMIT);
	preview_conn_serve(accepted->gateway, accepted->client);
	close_accepted(accepted);
	return NULL;
}

static bool accept_connection(struct gateway *gateway)
{
	struct accepted *accepted;
	pthread_t thread;
	int client;

	if (gateway->threads >= MAX_THREADS ||
	    (client = accept4(gateway->listener, NULL, NULL, SOCK_CLOEXEC)) < 0)
		return false;
	accepted = xcalloc(1, sizeof(*accepted));
	*accepted = (struct accepted){ gateway, client };
	gateway->threads++;
	if (pthread_create(&thread, NULL, run_connection, accepted) != 0) {
		close_accepted(accepted);
		return false;
	}
	pthread_detach(thread);
	return true;
}

static void *run_gateway(void *context)
{
	struct gateway *gateway = context;
	struct pollfd fds[] = { { gateway->stop, POLLIN, 0 }, { gateway->listener, POLLIN, 0 } };

	while (poll(fds, COUNT(fds), -1) < 0 || !fds[0].revents)
		if (!accept_connection(gateway))
			poll(fds, 1, PAUSE_MS);
	return NULL;
}

int gateway_start(struct gateway *gateway, const struct service *service, int listener,
		  struct error *err)
{
	gateway->dialer.service = service;
	pthread_mutex_init(&gateway->dialer.port_cache.lock, NULL);
	fair_share_init(&gateway->connections, MAX_CONNECTIONS);
	unauth_slots_init(&gateway->unauth, MAX_UNAUTH);
	gateway->listener = listener;
	gateway->stop = eventfd(0, EFD_CLOEXEC);
	gateway->started =
		gateway->stop >= 0 &&
		(errno = pthread_create(&gateway->thread, NULL, run_gateway, gateway)) == 0;
	if (gateway->started)
		return 0;
	close_fd(&gateway->stop);
	close_fd(&gateway->listener);
	return error_sys(err, "cannot start serving previews");
}

void gateway_release(struct gateway *gateway)
{
	if (!gateway->started)
		return;
	eventfd_write(gateway->stop, 1);
	pthread_join(gateway->thread, NULL);
	close(gateway->listener);
	while (gateway->threads)
		poll(NULL, 0, PAUSE_MS);
	close(gateway->stop);
	dialer_release(&gateway->dialer);
	gateway->started = false;
}
