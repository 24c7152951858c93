/* The runner's end of a tunnel. */
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unauth_slots.h"
#include "base/unix.h"
#include "tunnel/port_cache.h"
#include "tunnel/pump.h"
#include "tunnel/tcp.h"
#include "tunnel/thread_group.h"
#include "tunnel/tunnel.h"

#define HANDSHAKE_TIMEOUT (5 * SECOND)
#define LINGER DAY /* a service stops reading for as long as its store is down */
#define ACCEPT_BACKOFF 100
#define MAX_UNAUTH 256

struct tunnel {
	const struct tunnel_settings *settings;
	struct thread_group group;
	struct port_cache port_cache;
	struct unauth_slots unauth; /* callers that have not finished the handshake */
};

struct caller {
	struct tunnel *tunnel;
	struct unauth_conn slot;
	char host[INET6_ADDRSTRLEN];
};

static int connect_to_runner(const struct tunnel *tunnel, struct error *err)
{
	int fd;

	return unix_try_connect(tunnel->settings->socket_path, &fd, err) < 0 ? -1 : fd;
}

static int connect_to_port(struct tunnel *tunnel, const char *run, struct error *err)
{
	auto_close int control = port_cache_connect(&tunnel->port_cache, run), runner = -1;

	if (control < 0 && (runner = connect_to_runner(tunnel, err)) < 0)
		return -1;
	if (control < 0)
		control = port_cache_fetch(&tunnel->port_cache, runner, run);
	return port_receive_server(control, err);
}

static int connect_as_requested(struct tunnel *tunnel, const char *request, struct error *err)
{
	const char *run = after_prefix(request, TUNNEL_TO_PORT);

	if (run)
		return connect_to_port(tunnel, run, err);
	if (streq(request, TUNNEL_TO_RUNNER))
		return connect_to_runner(tunnel, err);
	return error_set(err, ERR_SYSTEM, "the request is unknown; use one version at both ends");
}

static void serve_request(struct tunnel *tunnel, SSL *tls, const char *request)
{
	struct error err;
	auto_close int plain = connect_as_requested(tunnel, request, &err);
	auto_free char *refusal = plain < 0 ? xasprintf("%s %s", err.code, err.message) : NULL;

	if (tls_send_line(tls, refusal ? refusal : TUNNEL_OPEN, monotonic_ms() + HANDSHAKE_TIMEOUT,
			  &err) == 0 &&
	    plain >= 0)
		pump(tls, plain, tunnel->group.stop, LINGER);
}

/* False if the peer hangs up or stays silent. */
static bool await_data(int fd, int64_t deadline)
{
	struct error ignored;
	char byte;

	return tcp_await(fd, POLLIN, deadline, &ignored) == 0 && recv(fd, &byte, 1, MSG_PEEK) > 0;
}

/* Closing with bytes unread would reset the connection before the caller had read our alert. */
static void discard_input(int fd, int64_t deadline)
{
	char unwanted[4096];

	shutdown(fd, SHUT_WR);
	while (await_data(fd, deadline) && recv(fd, unwanted, sizeof(unwanted), 0) > 0)
		continue;
}

static bool authenticate(const struct caller *caller, SSL *tls, char request[TLS_MAX_LINE])
{
	int64_t deadline = monotonic_ms() + HANDSHAKE_TIMEOUT;
	struct error err;

	/* A health check of the port sends nothing, and is not worth a line in the log. */
	if (!await_data(caller->slot.socket, deadline))
		return false;
	if (tls_handshake(tls, deadline, &err) == 0 &&
	    tls_receive_line(tls, request, deadline, &err) == 0)
		return true;
	log_warning("refused a caller", "from", caller->host, "reason", err.message);
	discard_input(caller->slot.socket, deadline);
	return false;
}

static void serve_caller(void *context)
{
	auto_free struct caller *caller = context;
	struct tunnel *tunnel = caller->tunnel;
	auto_tls SSL *tls = tls_new(tunnel->settings->context, caller->slot.socket, NULL);
	char request[TLS_MAX_LINE];
	bool admitted = authenticate(caller, tls, request);

	unauth_slots_remove(&tunnel->unauth, &caller->slot);
	if (admitted)
		serve_request(tunnel, tls, request);
}

static int accept_caller(struct tunnel *tunnel, int listener, struct error *err)
{
	struct sockaddr_storage address = { 0 };
	socklen_t len = sizeof(address);
	int fd = accept4(listener, (struct sockaddr *)&address, &len, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct caller *caller;

	if (fd < 0)
		return errno == EAGAIN || errno == ECONNABORTED ? 0
								: error_sys(err, "cannot accept");
	tcp_tune(fd);
	caller = xcalloc(1, sizeof(*caller));
	*caller = (struct caller){ tunnel, { fd } };
	getnameinfo((struct sockaddr *)&address, len, caller->host, sizeof(caller->host), NULL, 0,
		    NI_NUMERICHOST);
	unauth_slots_add(&tunnel->unauth, &caller->slot, 1);
	if (thread_group_start(&tunnel->group, serve_caller, caller, err) == 0)
		return 0;
	unauth_slots_remove(&tunnel->unauth, &caller->slot);
	close_fd(&fd);
	free(caller);
	return -1;
}

int tunnel_serve(const struct tunnel_settings *settings, int *listener, struct error *err)
{
	struct tunnel tunnel = { settings, .port_cache.lock = PTHREAD_MUTEX_INITIALIZER };
	struct pollfd fds[] = { { settings->interrupt, POLLIN, 0 }, { *listener, POLLIN, 0 } };

	unauth_slots_init(&tunnel.unauth, MAX_UNAUTH);
	if (thread_group_init(&tunnel.group, err) < 0)
		return -1;
	while (poll(fds, COUNT(fds), -1) < 0 || !fds[0].revents) {
		if (accept_caller(&tunnel, *listener, err) == 0)
			continue;
		log_error("cannot take a call", "reason", err->message);
		poll(fds, 1, ACCEPT_BACKOFF);
	}
	close_fd(listener);
	log_info("stopping");
	thread_group_finish(&tunnel.group, monotonic_ms() + settings->grace);
	port_cache_release(&tunnel.port_cache);
	return 0;
}
