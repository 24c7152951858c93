#include "tunnel/pump.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "tunnel/tcp.h"

#define CHECK_EVERY (5 * SECOND)

/* One direction. */
struct flow {
	char data[SSL3_RT_MAX_PLAIN_LENGTH];
	size_t at, len;
	bool drained; /* its source has no more */
	bool ended;   /* and its sink has been told */
};

struct pump {
	SSL *tls;
	int plain;
	struct flow out, in;
	struct pollfd plain_poll, tls_poll; /* what each socket is waited on for */
	bool plain_gone, tls_gone, broken;
	int64_t check_at;
};

/* The functions that move a flow return whether to call them again without waiting. */
static bool note_tls_blocked(struct pump *pump, int result)
{
	short event = tls_wants(pump->tls, result);

	pump->tls_poll.events = (short)(pump->tls_poll.events | event);
	pump->broken |= !event;
	return false;
}

static bool move_out(struct pump *pump)
{
	struct flow *flow = &pump->out;
	ssize_t got;
	int result;

	if (flow->ended)
		return false;
	if (flow->len || flow->drained) {
		result = flow->len ? SSL_write(pump->tls, flow->data, (int)flow->len)
				   : SSL_shutdown(pump->tls);
		if (result < (flow->len ? 1 : 0))
			return note_tls_blocked(pump, result);
		flow->ended = !flow->len;
		flow->len = 0;
		return true;
	}
	got = recv(pump->plain, flow->data, sizeof(flow->data), MSG_DONTWAIT);
	if (got < 0 && errno == EAGAIN) {
		pump->plain_poll.events |= POLLIN;
		return false;
	}
	flow->drained = got <= 0;
	flow->len = got > 0 ? (size_t)got : 0;
	return true;
}

static bool move_in(struct pump *pump)
{
	struct flow *flow = &pump->in;
	int got;

	if (flow->ended)
		return false;
	if (flow->at < flow->len) {
		ssize_t sent = send(pump->plain, flow->data + flow->at, flow->len - flow->at,
				    MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0 && errno == EAGAIN) {
			pump->plain_poll.events |= POLLOUT;
			return false;
		}
		/* A peer that has stopped reading may have said why, so the other flow goes on. */
		pump->plain_gone |= sent < 0;
		flow->at = sent < 0 ? flow->len : flow->at + (size_t)sent;
		return true;
	}
	got = SSL_read(pump->tls, flow->data, sizeof(flow->data));
	if (got <= 0 && SSL_get_error(pump->tls, got) != SSL_ERROR_ZERO_RETURN)
		return note_tls_blocked(pump, got);
	flow->at = 0;
	flow->len = got > 0 ? (size_t)got : 0;
	if ((flow->ended = got <= 0))
		shutdown(pump->plain, SHUT_WR);
	return true;
}

/* Returns false if it is time to stop. */
static bool await_change(struct pump *pump, int stop)
{
	struct pollfd fds[] = { pump->plain_poll, pump->tls_poll, { stop, POLLIN, 0 } };

	/* A socket that has hung up is always ready, whatever it is asked. */
	if (pump->plain_gone && !pump->plain_poll.events)
		fds[0].fd = -1;
	if (pump->in.ended)
		fds[1].events |= POLLRDHUP;
	poll(fds, COUNT(fds), (int)CHECK_EVERY);
	/* This goes by the clock, because poll() never times out while a job keeps printing. */
	if (monotonic_ms() >= pump->check_at) {
		pump->check_at = monotonic_ms() + CHECK_EVERY / 2;
		pump->broken |= tcp_is_dead(pump->tls_poll.fd);
	}
	pump->plain_gone |= (fds[0].revents & (POLLHUP | POLLERR)) != 0;
	pump->tls_gone |= (fds[1].revents & POLLRDHUP) != 0;
	return !fds[2].revents && !(fds[1].revents & (POLLERR | POLLHUP));
}

/* Closing with bytes unread would reset the connection, which can lose the last bytes we sent. */
static void linger(int fd, int stop, int64_t deadline)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { stop, POLLIN, 0 } };
	char unwanted[SSL3_RT_MAX_PLAIN_LENGTH];

	shutdown(fd, SHUT_WR);
	for (bool open = true; open && !fds[1].revents && monotonic_ms() < deadline;)
		if (poll(fds, COUNT(fds), (int)CHECK_EVERY) > 0 && fds[0].revents)
			open = recv(fd, unwanted, sizeof(unwanted), 0) > 0;
		else
			open = !tcp_is_dead(fd);
}

void pump(SSL *tls, int plain, int stop, int64_t linger_ms)
{
	struct pump pump = { tls, plain, .plain_poll.fd = plain, .tls_poll.fd = SSL_get_fd(tls) };
	int64_t deadline = INT64_MAX;

	while (!pump.broken && !pump.tls_gone && monotonic_ms() < deadline) {
		bool moved;

		pump.plain_poll.events = pump.tls_poll.events = 0;
		moved = move_out(&pump);
		moved |= !pump.broken && move_in(&pump);
		if (pump.out.ended && (pump.plain_gone || pump.in.ended)) {
			linger(pump.tls_poll.fd, stop, monotonic_ms() + linger_ms);
			return;
		}
		if (pump.plain_gone && deadline == INT64_MAX)
			deadline = monotonic_ms() + linger_ms;
		if (!moved && !pump.broken && !await_change(&pump, stop))
			return;
	}
}
