#include "preview/visit.h"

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
#include "runs/preview_link.h"

#define READ_SIZE ((size_t)64 << 10)

#define HEAD_TIMEOUT MINUTE
#define SILENCE_TIMEOUT (10 * MINUTE)
#define LINGER_TIMEOUT (2 * SECOND)

/* One direction. Nothing is read while anything waits to be sent, which bounds its memory. */
struct flow {
	struct buf in, out;
	struct body body;
};

struct visit {
	struct gateway *gateway;
	int client;
	struct lobby_guest guest; /* while it has no `run` */
	int server;               /* kept between requests; or -1 */
	char *run;                /* whose it is, and whose share this connection counts against */
	struct flow up, down;

	/* Of the exchange in hand. */
	struct head request;
	bool answered; /* the last head of the response has been taken */
	bool reused;   /* the server has answered an earlier one */
	bool last;
};

static void leave_preview(struct visit *visit)
{
	close_fd(&visit->server);
	if (visit->run)
		rations_give_back(&visit->gateway->connections, visit->run, 1);
	free_pointer(&visit->run);
}

static void visit_release(struct visit *visit)
{
	leave_preview(visit);
	lobby_leave(&visit->gateway->strangers, &visit->guest);
	buf_release(&visit->up.in);
	buf_release(&visit->up.out);
	buf_release(&visit->down.in);
	buf_release(&visit->down.out);
	head_release(&visit->request);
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

static bool read_client(struct visit *visit, int64_t deadline)
{
	struct pollfd watched[] = { { visit->client, POLLIN, 0 },
				    { visit->gateway->stop, POLLIN, 0 } };
	int64_t wait = deadline - monotonic_ms();

	return wait > 0 && poll(watched, COUNT(watched), (int)wait) > 0 && !watched[1].revents &&
	       receive(visit->client, &visit->up.in);
}

static void send_at_once(int fd)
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
static int await_request(struct visit *visit, struct error *err)
{
	int64_t deadline = monotonic_ms() + HEAD_TIMEOUT;
	struct head *request = &visit->request;
	const char *target;
	int found;

	head_release(request);
	visit->answered = false;
	while ((found = head_take(&visit->up.in, request)) == 0)
		if (!read_client(visit, deadline))
			return 0;
	if (found < 0 || !(target = strchr(request->first, ' ')) || target[1] != '/' ||
	    !body_begin(&visit->up.body, request, BODY_ENDED))
		return bad_request(err);
	visit->last = !head_keeps_alive(request);
	return 1;
}

/* An idle server that has anything to say has hung up, or is speaking out of turn. */
static bool server_is_quiet(const struct visit *visit)
{
	return visit->server >= 0 && !visit->down.in.len &&
	       poll(&(struct pollfd){ visit->server, POLLIN, 0 }, 1, 0) == 0;
}

static int choose_server(struct visit *visit, struct error *err)
{
	struct gateway *gateway = visit->gateway;
	auto_free char *run = NULL;
	const char *host;

	if (head_find(&visit->request, "host", &host) != 1)
		return bad_request(err);
	if (!(run = preview_link_run(&gateway->dialer.engine->preview_links, host)))
		return error_set(err, ERR_NOT_FOUND, "there is no preview at this address");
	visit->reused = streq(run, visit->run) && server_is_quiet(visit);
	if (visit->reused)
		return 0;
	leave_preview(visit);
	buf_release(&visit->down.in);
	lobby_leave(&gateway->strangers, &visit->guest);
	if (!rations_take(&gateway->connections, run, 1)) {
		lobby_add(&gateway->strangers, &visit->guest, 1);
		return error_set(err, ERR_PREVIEW_BUSY,
				 "this preview has too many connections open; try again shortly");
	}
	visit->run = steal(run);
	if ((visit->server = dialer_connect(&gateway->dialer, visit->run, err)) < 0)
		return -1;
	send_at_once(visit->server);
	return 0;
}

/* Only once both sides have agreed to another protocol do bytes pass unread. */
static bool switch_protocols(struct visit *visit)
{
	const char *protocol;

	if (!head_find(&visit->request, "upgrade", &protocol) || !strcasestr(protocol, "websocket"))
		return false;
	visit->last = visit->answered = true;
	visit->up.body.stage = visit->down.body.stage = BODY_ENDLESS;
	return true;
}

static bool begin_response(struct visit *visit, const struct head *response)
{
	const char *status = after_prefix(response->first, "HTTP/1.1 ");
	struct body *body = &visit->down.body;

	status = status ? status : after_prefix(response->first, "HTTP/1.0 ");
	if (!status || strspn(status, DIGITS) != 3 || !body_begin(body, response, BODY_ENDLESS))
		return false;
	if (after_prefix(status, "101"))
		return switch_protocols(visit);
	/* An interim response with a length could pass for the answer, to a proxy in front. */
	if (status[0] == '1')
		return body->stage == BODY_ENDLESS;
	if (after_prefix(visit->request.first, "HEAD ") || after_prefix(status, "204") ||
	    after_prefix(status, "304"))
		body->stage = BODY_ENDED;
	visit->last |= body->stage == BODY_ENDLESS || !head_keeps_alive(response);
	visit->answered = true;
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

/* Moves what may go on from each flow's `in` to its `out`. */
static int digest(struct visit *visit, struct error *err)
{
	while (!visit->answered) {
		auto_head struct head response = { 0 };
		int found = head_take(&visit->down.in, &response);

		if (found == 0)
			break;
		if (found < 0 || !begin_response(visit, &response))
			return bad_response(err);
		filter_response(&response, &visit->down.out);
	}
	if (visit->answered && !pass_body(&visit->down))
		return bad_response(err);
	return pass_body(&visit->up) ? 0 : bad_request(err);
}

/* Waits until bytes can move, and reads any that have come. False if the exchange is over. */
static bool await_bytes(struct visit *visit, bool *server_gone)
{
	struct flow *up = &visit->up, *down = &visit->down;
	bool uploading = up->body.stage != BODY_ENDED;
	struct pollfd watched[] = {
		{ up->out.len ? visit->server : visit->client, (short)(up->out.len ? POLLOUT
								       : uploading ? POLLIN
										   : POLLRDHUP) },
		{ down->out.len ? visit->client : visit->server, down->out.len ? POLLOUT : POLLIN },
		{ visit->gateway->stop, POLLIN },
	};

	if (poll(watched, COUNT(watched), (int)SILENCE_TIMEOUT) <= 0 || watched[2].revents)
		return false;
	if (watched[0].revents && !up->out.len && !(uploading && receive(visit->client, &up->in)))
		return false;
	*server_gone = watched[1].revents && !down->out.len && !receive(visit->server, &down->in);
	return !*server_gone;
}

/* Carries a request and its response at once, as either may wait for the other. */
static int exchange(struct visit *visit, struct error *err)
{
	struct flow *up = &visit->up, *down = &visit->down;
	bool server_gone = false;

	filter_request(&visit->request, &up->out);
	do {
		if (digest(visit, err) < 0)
			return -1;
		/* A server that takes no more may have answered all the same. */
		if (!transmit(visit->server, &up->out)) {
			buf_release(&up->out);
			up->body.stage = BODY_ENDED;
			visit->last = true;
		}
		if (!transmit(visit->client, &down->out))
			break;
		if (visit->answered && down->body.stage == BODY_ENDED && !down->out.len) {
			visit->last |= up->body.stage != BODY_ENDED || up->out.len;
			return 0;
		}
	} while (await_bytes(visit, &server_gone));
	visit->last = true;
	/* A server may drop a kept connection. We do the same, and the client tries again. */
	if (server_gone && !visit->reused)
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
	return "502 Bad Gateway";
}

/* Whoever has the link may be anyone, so the service's own faults are not described. */
static void refuse(struct visit *visit, const struct error *problem)
{
	const char *status = status_of(problem);
	bool ours = after_prefix(status, "502") && !error_is(problem, ERR_BAD_GATEWAY);
	const char *message = ours ? "the sandbox cannot be reached" : problem->message;

	buf_printf(&visit->down.out,
		   "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\n"
		   "Connection: close\r\n\r\nranproof: %s\n",
		   status, message);
	transmit(visit->client, &visit->down.out);
}

/* Closing with bytes unread would reset the connection, and could lose the client its answer. */
static void linger(struct visit *visit)
{
	int64_t deadline = monotonic_ms() + LINGER_TIMEOUT;

	close_fd(&visit->server);
	shutdown(visit->client, SHUT_WR);
	do
		buf_release(&visit->up.in);
	while (read_client(visit, deadline));
}

void visit_serve(struct gateway *gateway, int client)
{
	auto_with(visit_release) struct visit visit = { gateway, client, { client }, .server = -1 };
	struct error err;
	int status = 0;

	lobby_add(&gateway->strangers, &visit.guest, 1);
	send_at_once(client);
	while (status >= 0 && !visit.last && (status = await_request(&visit, &err)) > 0)
		status = choose_server(&visit, &err) < 0 ? -1 : exchange(&visit, &err);
	if (status < 0 && !visit.answered)
		refuse(&visit, &err);
	linger(&visit);
}
