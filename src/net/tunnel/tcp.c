#include "tunnel/tcp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"

#define PROBE_AFTER_SECONDS 10
#define PROBE_EVERY_SECONDS 5
#define PROBES 4
#define SILENCE ((PROBE_AFTER_SECONDS + PROBES * PROBE_EVERY_SECONDS) * SECOND)

int tcp_await(int fd, short events, int64_t deadline, struct error *err)
{
	for (int64_t left; (left = deadline - monotonic_ms()) > 0;)
		if (poll(&(struct pollfd){ fd, events, 0 }, 1, (int)MIN(left, MINUTE)) > 0)
			return 0;
	return error_set(err, ERR_TIMEOUT, "it did not answer in time");
}

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

void tcp_tune(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_SECONDS);
	set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, PROBES);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}

/* TCP_USER_TIMEOUT would also drop a live peer that is not reading, as one may for many minutes. */
bool tcp_is_dead(int fd)
{
	struct tcp_info info = { 0 };
	socklen_t len = sizeof(info);

	return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &len) == 0 &&
	       info.tcpi_retransmits + info.tcpi_probes >= PROBES &&
	       info.tcpi_last_ack_recv >= SILENCE;
}

static int connect_to(const struct addrinfo *address, int64_t deadline, struct error *err)
{
	auto_close int fd =
		socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t len = sizeof(int);
	int failure = 0;

	if (fd < 0 ||
	    (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS))
		return error_sys(err, "cannot connect");
	if (tcp_await(fd, POLLOUT, deadline, err) < 0)
		return -1;
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &len);
	if ((errno = failure))
		return error_sys(err, "cannot connect");
	tcp_tune(fd);
	return steal_fd(&fd);
}

int tcp_connect(const char *address, int64_t deadline, struct error *err)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':');
	size_t bracket = address[0] == '[' && colon - address >= 2;
	auto_free char *host = xstrndup(address + bracket, (size_t)(colon - address) - 2 * bracket);
	struct addrinfo *found;
	int fd = -1, status = getaddrinfo(host, colon + 1, &hints, &found);

	if (status != 0)
		return error_set(err, ERR_SYSTEM, "cannot look it up: %s", gai_strerror(status));
	/* Each address gets only half of the time, so that a silent one leaves some. */
	for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
		fd = connect_to(each, each->ai_next ? (monotonic_ms() + deadline) / 2 : deadline,
				err);
	freeaddrinfo(found);
	return fd;
}
