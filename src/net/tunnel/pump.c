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
	struct pollfd near, far; /* what each socket is waited on for */
	bool near_gone, far_gone, broken;
	int64_t check_at;
};

/* The functions that move a flow return whether to call them again without waiting. */
static bool stall_far(struct pump *pump, int result)
{
	short event = tls_wants(pump->tls, result);

	pump->far.events = (short)(pump->far.events | event);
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
			return stall_far(pump, result);
		flow->ended = !flow->len;
		flow->len = 0;
		return true;
	}
	got = recv(pump->plain, flow->data, sizeof(flow->data), MSG_DONTWAIT);
	if (got < 0 && errno == EAGAIN) {
		pump->near.events |= POLLIN;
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
			pump->near.events |= POLLOUT;
			return false;
		}
		/* One that has stopped reading may have said why, so the other flow goes on. */
		pump->near_gone |= sent < 0;
		flow->at = sent < 0 ? flow->len : flow->at + (size_t)sent;
		return true;
	}
	got = SSL_read(pump->tls, flow->data, sizeof(flow->data));
	if (got <= 0 && SSL_get_error(pump->tls, got) != SSL_ERROR_ZERO_RETURN)
		return stall_far(pump, got);
	flow->at = 0;
	flow->len = got > 0 ? (size_t)got : 0;
	if ((flow->ended = got <= 0))
		shutdown(pump->plain, SHUT_WR);
	return true;
}

/* Returns false if it is time to stop. */
static bool await_change(struct pump *pump, int stop)
{
	struct pollfd watched[] = { pump->near, pump->far, { stop, POLLIN, 0 } };

	/* A socket that has hung up is always ready, whatever it is asked. */
	if (pump->near_gone && !pump->near.events)
		watched[0].fd = -1;
	if (pump->in.ended)
		watched[1].events |= POLLRDHUP;
	poll(watched, COUNT(watched), (int)CHECK_EVERY);
	/* By the clock, since a job that keeps talking never lets the wait run out. */
	if (monotonic_ms() >= pump->check_at) {
		pump->check_at = monotonic_ms() + CHECK_EVERY / 2;
		pump->broken |= tcp_is_dead(pump->far.fd);
	}
	pump->near_gone |= (watched[0].revents & (POLLHUP | POLLERR)) != 0;
	pump->far_gone |= (watched[1].revents & POLLRDHUP) != 0;
	return !watched[2].revents && !(watched[1].revents & (POLLERR | POLLHUP));
}

/* To close with bytes unread would reset the connection, and could lose the last that we sent. */
static void linger(int far, int stop, int64_t deadline)
{
	struct pollfd watched[] = { { far, POLLIN, 0 }, { stop, POLLIN, 0 } };
	char unwanted[SSL3_RT_MAX_PLAIN_LENGTH];

	shutdown(far, SHUT_WR);
	for (bool open = true; open && !watched[1].revents && monotonic_ms() < deadline;)
		if (poll(watched, COUNT(watched), (int)CHECK_EVERY) > 0 && watched[0].revents)
			open = recv(far, unwanted, sizeof(unwanted), 0) > 0;
		else
			open = !tcp_is_dead(far);
}

void pump(SSL *tls, int plain, int stop, int64_t patience)
{
	struct pump pump = { tls, plain, .near.fd = plain, .far.fd = SSL_get_fd(tls) };
	int64_t deadline = INT64_MAX;

	while (!pump.broken && !pump.far_gone && monotonic_ms() < deadline) {
		bool moved;

		pump.near.events = pump.far.events = 0;
		moved = move_out(&pump);
		moved |= !pump.broken && move_in(&pump);
		if (pump.out.ended && (pump.near_gone || pump.in.ended)) {
			linger(pump.far.fd, stop, monotonic_ms() + patience);
			return;
		}
		if (pump.near_gone && deadline == INT64_MAX)
			deadline = monotonic_ms() + patience;
		if (!moved && !pump.broken && !await_change(&pump, stop))
			return;
	}
}
