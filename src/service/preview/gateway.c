#include "preview/gateway.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "preview/visit.h"

#define PAUSE_MS 10

#define MAX_CONNECTIONS 1024
#define MAX_STRANGERS 512

/* Each has a thread. Only those that are about to end can make up the last few. */
#define MAX_VISITS (MAX_CONNECTIONS + MAX_STRANGERS + 64)

struct visitor {
	struct gateway *gateway;
	int client;
};

static void see_off(struct visitor *visitor)
{
	struct gateway *gateway = visitor->gateway;

	close(visitor->client);
	free(visitor);
	gateway->visits--;
}

static void *run_visit(void *context)
{
	struct visitor *visitor = context;
	visit_serve(visitor->gateway, visitor->client);
	see_off(visitor);
	return NULL;
}

static bool admit(struct gateway *gateway)
{
	struct visitor *visitor;
	pthread_t thread;
	int client;

	if (gateway->visits >= MAX_VISITS ||
	    (client = accept4(gateway->listener, NULL, NULL, SOCK_CLOEXEC)) < 0)
		return false;
	visitor = xcalloc(1, sizeof(*visitor));
	*visitor = (struct visitor){ gateway, client };
	gateway->visits++;
	if (pthread_create(&thread, NULL, run_visit, visitor) != 0) {
		see_off(visitor);
		return false;
	}
	pthread_detach(thread);
	return true;
}

static void *run_gateway(void *context)
{
	struct gateway *gateway = context;
	struct pollfd watched[] = { { gateway->stop, POLLIN, 0 },
				    { gateway->listener, POLLIN, 0 } };

	while (poll(watched, COUNT(watched), -1) < 0 || !watched[0].revents)
		if (!admit(gateway))
			poll(watched, 1, PAUSE_MS);
	return NULL;
}

int gateway_start(struct gateway *gateway, const struct engine *engine, int listener,
		  struct error *err)
{
	gateway->dialer.engine = engine;
	pthread_mutex_init(&gateway->dialer.keyring.lock, NULL);
	rations_init(&gateway->connections, MAX_CONNECTIONS);
	lobby_init(&gateway->strangers, MAX_STRANGERS);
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
	while (gateway->visits)
		poll(NULL, 0, PAUSE_MS);
	close(gateway->stop);
	dialer_release(&gateway->dialer);
	gateway->started = false;
}
