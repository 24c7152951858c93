#include "preview/preview_conn.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "preview/body.h"
#include "preview/filter.h"
#include "runs/preview_url.h"

#define READ_SIZE ((size_t)64 << 10)

#define HEAD_TIMEOUT MINUTE
#define SILENCE_TIMEOUT (10 * MINUTE)
#define LINGER_TIMEOUT (2 * SECOND)

/* One direction. Nothing is read while anything waits to be sent, which bounds its memory. */
struct flow {
	struct buf in, out;
	struct body body;
};

struct preview_conn {
	struct gateway *gateway;
	int client;
	struct unauth_conn slot; /* while it has no `run` */
	int server;              /* kept between requests; or -1 */
	char *run;               /* the server's, whose share this connection counts against */
	struct flow up, down;

	/* About the current request and its response. */
	struct head request;
	bool answered; /* the response's final head has been read */
	bool reused;   /* the server answered an earlier request on this connection */
	bool last;     /* no other request may follow */
};

static void disconnect_server(struct preview_conn *conn)
{
	close_fd(&conn->server);
	if (conn->run)
		fair_share_give_back(&conn->gateway->connections, conn->run, 1);
	free_pointer(&conn->run);
}

static void preview_conn_release(struct preview_conn *conn)
{
	disconnect_server(conn);
	unauth_slots_remove(&conn->gateway->unauth, &conn->slot);
	buf_release(&conn->up.in);
	buf_release(&conn->up.out);
	buf_release(&conn->down.in);
	buf_release(&conn->down.out);
	head_release(&conn->request);
}

/* Both return false once the peer has gone. */
static bool receive(int fd, struct buf *in)
{
	ssize_t len = recv(fd, buf_reserve(in, READ_SIZE), READ_SIZE, MSG_DONTWAIT);

	if (len > 0)
		buf_resize(in, in->len + (size_t)len);
	return len > 0 || (len < 0 && (errno == EAGAIN || errno == EINTR));
}

static bool transmit(int fd, struct buf *out)
{
	ssize_t len = out->len ? send(fd, out->data, out->len, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;

	if (len > 0)
		buf_consume(out, (size_t)len);
	return len >= 0 || errno == EAGAIN || errno == EINTR;
}

static bool read_client(struct preview_conn *conn, int64_t deadline)
{
	struct pollfd fds[] = { { conn->client, POLLIN, 0 }, { conn->gateway->stop, POLLIN, 0 } };
	int64_t wait = deadline - monotonic_ms();

	return wait > 0 && poll(fds, COUNT(fds), (int)wait) > 0 && !fds[1].revents &&
	       receive(conn->client, &conn->up.in);
}

static void set_no_delay(int fd)
{
	const int on = 1;

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

static int bad_request(struct error *err)
{
	return error_set(err, ERR_BAD_REQUEST, "the request is not well-formed HTTP/1");
}

static int bad_response(struct error *err)
{
	return error_set(err, ERR_BAD_GATEWAY, "the task did not answer with well-formed HTTP/1");
}

/* Returns 1, or 0 if the client sends no more. */
static int await_request(struct preview_conn *conn, struct error *err)
{
	int64_t deadline = monotonic_ms() + HEAD_TIMEOUT;
	struct head *request = &conn->request;
	const char *target;
	int found;

	head_release(request);
	conn->answered = false;
	while ((found = head_take(&conn->up.in, request)) == 0)
		if (!read_client(conn, deadline))
			return 0;
	if (found < 0 || !(target = strchr(request->first, ' ')) || target[1] != '/' ||
	    !body_begin(&conn->up.body, request, BODY_ENDED))
		return bad_request(err);
	conn->last = !head_keeps_alive(request);
	return 1;
}

/* If an idle connection is readable, the server has hung up or has sent bytes nobody asked for. */
static bool server_is_reusable(const struct preview_conn *conn)
{
	return conn->server >= 0 && !conn->down.in.len &&
	       poll(&(struct pollfd){ conn->server, POLLIN, 0 }, 1, 0) == 0;
}

static int choose_server(struct preview_conn *conn, struct error *err)
{
	struct gateway *gateway = conn->gateway;
	auto_free char *run = NULL;
	const char *host;

	if (head_find(&conn->request, "host", &host) != 1)
		return bad_request(err);
	if (!(run = preview_url_run(gateway->dialer.service->preview_urls, host)))
		return error_set(err, ERR_NOT_FOUND, "there is no preview at this address");
	conn->reused = streq(run, conn->run) && server_is_reusable(conn);
	if (conn->reused)
		return 0;
	disconnect_server(conn);
	buf_release(&conn->down.in);
	unauth_slots_remove(&gateway->unauth, &conn->slot);
	if (!fair_share_take(&gateway->connections, run, 1)) {
		unauth_slots_add(&gateway->unauth, &conn->slot, 1);
		return error_set(err, ERR_PREVIEW_BUSY,
				 "this preview has too many connections open; try again shortly");
	}
	conn->run = steal(run);
	if ((conn->server = dialer_connect(&gateway->dialer, conn->run, err)) < 0)
		return -1;
	set_no_delay(conn->server);
	return 0;
}

/* Bytes pass unparsed only after both sides have agreed to a WebSocket. */
static bool switch_protocols(struct preview_conn *conn)
{
	const char *protocol;

	if (!head_find(&conn->request, "upgrade", &protocol) || !strcasestr(protocol, "websocket"))
		return false;
	conn->last = conn->answered = true;
	conn->up.body.stage = conn->down.body.stage = BODY_ENDLESS;
	return true;
}

static bool begin_response(struct preview_conn *conn, const struct head *response)
{
	const char *status = after_prefix(response->first, "HTTP/1.1 ");
	struct body *body = &conn->down.body;

	status = status ? status : after_prefix(response->first, "HTTP/1.0 ");
	if (!status || strspn(status, DIGITS) != 3 || !body_begin(body, response, BODY_ENDLESS))
		return false;
	if (after_prefix(status, "101"))
		return switch_protocols(conn);
	/* A proxy in front could mistake an interim response with a length for the final one. */
	if (status[0] == '1')
		return body->stage == BODY_ENDLESS;
	if (after_prefix(conn->request.first, "HEAD ") || after_prefix(status, "204") ||
	    after_prefix(status, "304"))
		body->stage = BODY_ENDED;
	conn->last |= body->stage == BODY_ENDLESS || !head_keeps_alive(response);
	conn->answered = true;
	return true;
}

static bool pass_body(struct flow *flow)
{
	ssize_t len = body_scan(&flow->body, buf_text(&flow->in), flow->in.len);
	struct buf spare = flow->out;

	if (len > 0 && (size_t)len == flow->in.len && !spare.len) {
		flow->out = flow->in;
		flow->in = spare;
	} else if (len > 0) {
		buf_add(&flow->out, flow->in.data, (size_t)len);
		buf_consume(&flow->in, (size_t)len);
	}
	return len >= 0;
}

/* Moves whatever is ready to be forwarded from each flow's `in` to its `out`. */
static int parse_buffered(struct preview_conn *conn, struct error *err)
{
	while (!conn->answered) {
		auto_head struct head response = { 0 };
		int found = head_take(&conn->down.in, &response);

		if (found == 0)
			break;
		if (found < 0 || !begin_response(conn, &response))
			return bad_response(err);
		filter_response(&response, &conn->down.out);
	}
	if (conn->answered && !pass_body(&conn->down))
		return bad_response(err);
	return pass_body(&conn->up) ? 0 : bad_request(err);
}

/* Waits until bytes can move, and reads any that have come. False if the exchange is over. */
static bool await_bytes(struct preview_conn *conn, bool *server_gone)
{
	struct flow *up = &conn->up, *down = &conn->down;
	bool uploading = up->body.stage != BODY_ENDED;
	struct pollfd fds[] = {
		{ up->out.len ? conn->server : conn->client, (short)(up->out.len ? POLLOUT
								     : uploading ? POLLIN
										 : POLLRDHUP) },
		{ down->out.len ? conn->client : conn->server, down->out.len ? POLLOUT : POLLIN },
		{ conn->gateway->stop, POLLIN },
	};

	if (poll(fds, COUNT(fds), (int)SILENCE_TIMEOUT) <= 0 || fds[2].revents)
		return false;
	if (fds[0].revents && !up->out.len && !(uploading && receive(conn->client, &up->in)))
		return false;
	*server_gone = fds[1].revents && !down->out.len && !receive(conn->server, &down->in);
	return !*server_gone;
}

/* Carries a request and its response at once, as either may wait for the other. */
static int proxy_exchange(struct preview_conn *conn, struct error *err)
{
	struct flow *up = &conn->up, *down = &conn->down;
	bool server_gone = false;

	filter_request(&conn->request, &up->out);
	do {
		if (parse_buffered(conn, err) < 0)
			return -1;
		/* A server that has stopped reading the request may still have answered it. */
		if (!transmit(conn->server, &up->out)) {
			buf_release(&up->out);
			up->body.stage = BODY_ENDED;
			conn->last = true;
		}
		if (!transmit(conn->client, &down->out))
			break;
		if (conn->answered && down->body.stage == BODY_ENDED && !down->out.len) {
			conn->last |= up->body.stage != BODY_ENDED || up->out.len;
			return 0;
		}
	} while (await_bytes(conn, &server_gone));
	conn->last = true;
	/* A server may drop a kept connection. We do the same, and the client tries again. */
	if (server_gone && !conn->reused)
		return error_set(err, ERR_BAD_GATEWAY, "the task hung up without an answer");
	return 0;
}

static const char *status_of(const struct error *problem)
{
	if (error_is(problem, ERR_BAD_REQUEST))
		return "400 Bad Request";
	if (error_is(problem, ERR_NOT_FOUND))
		return "404 Not Found";
	if (error_is(problem, ERR_PREVIEW_EXPIRED))
		return "410 Gone";
	/* A browser that came early, or at a busy time, tries again by itself. */
	if (error_is(problem, ERR_PREVIEW_NOT_READY) || error_is(problem, ERR_PREVIEW_BUSY))
		return "503 Service Unavailable\r\nRetry-After: 1\r\nRefresh: 1";
	if (error_is(problem, ERR_STORE_FAILED))
		return "503 Service Unavailable\r\nRetry-After: 2";
	return "502 Bad Gateway";
}

/* Whoever has the link may be anyone, so the service's own faults are not described. */
static void send_error(struct preview_conn *conn, const struct error *problem)
{
	const char *status = status_of(problem);
	bool ours = error_is(problem, ERR_STORE_FAILED) ||
		    (after_prefix(status, "502") && !error_is(problem, ERR_BAD_GATEWAY));
	const char *message = ours ? "the sandbox cannot be reached" : problem->message;

	buf_printf(&conn->down.out,
		   "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\n"
		   "Connection: close\r\n\r\nranproof: %s\n",
		   status, message);
	transmit(conn->client, &conn->down.out);
}

/* Closing with bytes unread would reset the connection, and could lose the client its answer. */
static void linger(struct preview_conn *conn)
{
	int64_t deadline = monotonic_ms() + LINGER_TIMEOUT;

	close_fd(&conn->server);
	shutdown(conn->client, SHUT_WR);
	do
		buf_release(&conn->up.in);
	while (read_client(conn, deadline));
}

void preview_conn_serve(struct gateway *gateway, int client)
{
	auto_with(preview_conn_release) struct preview_conn conn = {
		gateway, client, { client }, .server = -1
	};
	struct error err;
	int status = 0;

	unauth_slots_add(&gateway->unauth, &conn.slot, 1);
	set_no_delay(client);
	while (status >= 0 && !conn.last && (status = await_request(&conn, &err)) > 0)
		status = choose_server(&conn, &err) < 0 ? -1 : proxy_exchange(&conn, &err);
	if (status < 0 && !conn.answered)
		send_error(&conn, &err);
	linger(&conn);
}
