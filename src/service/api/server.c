/*
 * Drives libmicrohttpd, which calls on_request() once for a request's head, once for each piece of
 * its body, and then until it has a reply. It repeats the last call when a connection is resumed.
 */
#include "api/server.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#include "api/dispatch.h"
#include "api/listen.h"
#include "api/routes.h"
#include "api/spool.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/units.h"
#include "store/secrets.h"
#include "store/time_limits.h"

#define LOOP_THREADS 2
#define IDLE_SECONDS 30
#define BODY_TIMEOUT (2 * MINUTE)
#define STOP_GRACE (2 * SECOND)
#define LAST_REPLIES_GRACE 100

/*
 * A body up to this size is read before its credential is checked. That saves a trip to the pool,
 * and serves a client that closes its sending half: see on_whole_request().
 */
#define SMALL_BODY 32768

static enum MHD_Result count_lengths(void *count, enum MHD_ValueKind kind, const char *key,
				     const char *value)
{
	(void)kind, (void)value;
	*(int *)count +=
		strcasecmp(key, "content-length") == 0 || strcasecmp(key, "transfer-encoding") == 0;
	return MHD_YES;
}

/* If a request gave two lengths, a proxy in front of us might believe the other one. */
static int check_one_length(const struct exchange *exchange, struct error *err)
{
	int lengths = 0;

	MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, count_lengths, &lengths);
	if (lengths > 1)
		return error_set(err, ERR_BAD_REQUEST,
				 "the request gives its length more than once");
	return 0;
}

static int too_large(const struct exchange *exchange, struct error *err)
{
	return error_set(err, ERR_TOO_LARGE, "the body is over the limit of %s (limits.%s)",
			 size_text(exchange->max_body).text, exchange->limit_name);
}

static int64_t declared_length(const struct exchange *exchange)
{
	const char *text = exchange_header(exchange, "content-length");
	int64_t length = 0;

	/* libmicrohttpd has refused what is not a number, but takes larger ones than we can. */
	return !text || parse_number(text, INT64_MAX, &length) ? length : INT64_MAX;
}

/* Whose share of the connections the request uses, or NULL if it has shown no credential. */
static const char *caller_of(const struct exchange *exchange)
{
	/* Anyone may have a link, and to many runs, so all links count as one caller. */
	if (exchange->credential == BY_LINK)
		return "links";
	if (after_prefix(exchange->path, "/runners/") && exchange->route->handler != greet_runner)
		return "runners";
	return exchange->token.id;
}

/* Finds the route, checks the credential if that takes one, and applies the limits. */
static int check_head(struct exchange *exchange, struct error *err)
{
	const char *caller;

	if (routes_match(exchange, err) < 0)
		return -1;
	if (MAX(declared_length(exchange), exchange->received) > exchange->max_body)
		return too_large(exchange, err);
	caller = caller_of(exchange);
	return caller ? conn_limits_charge(exchange->usage, caller, err) : 0;
}

/* The first step on the pool for a request that has arrived whole. */
static int call_route(struct exchange *exchange, struct error *err)
{
	if (!exchange->route && check_head(exchange, err) < 0)
		return -1;
	if (exchange->route->thread == ON_OWN_THREAD) {
		dispatch_to_own_thread(exchange, exchange->route->handler);
		return 0;
	}
	exchange->handler = exchange->route->handler;
	return exchange->handler(exchange, err);
}

/* The body of a PUT goes to a spool, which only a checked request is given. */
static bool may_check_after_body(const struct exchange *exchange)
{
	return declared_length(exchange) <= SMALL_BODY && !streq(exchange->method, "PUT") &&
	       !exchange_header(exchange, "expect");
}

/*
 * A client that is still sending may not see a refusal, only a reset. So a refused body is read
 * and thrown away, up to this many bytes, unless the client has asked before sending it.
 */
static int64_t discard_limit(const struct exchange *exchange)
{
	return 2 * exchange->server->service->config->policy.limits.webhook_size +
	       ((int64_t)16 << 20);
}

static void send_reply(struct exchange *exchange)
{
	struct MHD_Response *response;

	if (exchange->failed)
		reply_problem(exchange, &exchange->error);
	response = steal(exchange->response);
	count_reply(exchange);
	MHD_queue_response(exchange->connection, exchange->status, response);
	MHD_destroy_response(response);
}

static void after_head(struct exchange *exchange)
{
	exchange->phase = PHASE_BODY;
	if (exchange->failed &&
	    (exchange_header(exchange, "expect") || error_is(&exchange->error, ERR_BAD_REQUEST) ||
	     declared_length(exchange) > discard_limit(exchange)))
		send_reply(exchange);
}

static void on_head(struct exchange *exchange)
{
	struct error *err = &exchange->error;

	exchange->body_deadline = exchange->arrived + BODY_TIMEOUT;
	conn_limits_begin(exchange->usage);
	if (check_one_length(exchange, err) < 0) {
		exchange->failed = true;
	} else if (!routes_need_store_to_match(exchange->path)) {
		exchange->failed = check_head(exchange, err) < 0;
	} else if (may_check_after_body(exchange)) {
		exchange->max_body = SMALL_BODY;
	} else {
		if (dispatch_to_pool(exchange, check_head, err) >= 0)
			return;
		exchange->failed = true;
	}
	after_head(exchange);
}

static int keep_body(struct exchange *exchange, const char *data, size_t len, struct error *err)
{
	if (exchange->spool >= 0) {
		exchange->body_deadline = monotonic_ms() + BODY_TIMEOUT;
		return exchange->spooled + (int64_t)len > exchange->max_body
			       ? too_large(exchange, err)
			       : spool_add(exchange, data, len, err);
	}
	if (!buf_add_capped(&exchange->body, data, len, (size_t)exchange->max_body))
		return too_large(exchange, err);
	return conn_limits_add_body(exchange->usage, len, err);
}

/* Whether a body that did not declare its length has turned out too long to go unchecked. */
static bool needs_check_first(const struct exchange *exchange, size_t len)
{
	return !exchange->route && !exchange->failed && exchange->body.len + len > SMALL_BODY;
}

/* Sets *len to 0, unless the piece is to be offered again. Returns false to hang up. */
static bool on_body(struct exchange *exchange, const char *data, size_t *len)
{
	struct error *err = &exchange->error;

	if (monotonic_ms() > exchange->body_deadline)
		return false;
	if (needs_check_first(exchange, *len)) {
		if (dispatch_to_pool(exchange, check_head, err) >= 0)
			return true;
		exchange->failed = true;
	}
	if (exchange->failed || keep_body(exchange, data, *len, err) < 0) {
		exchange->failed = true;
		exchange_drop_body(exchange);
	}
	exchange->received += (int64_t)*len;
	*len = 0;
	return !exchange->failed || exchange->received <= discard_limit(exchange);
}

static void on_whole_request(struct exchange *exchange)
{
	bool first = exchange->phase == PHASE_BODY;

	exchange->phase = PHASE_REPLY;
	if (exchange->failed || exchange->response) {
		send_reply(exchange);
	} else if (exchange->route && exchange->route->thread == ON_LOOP) {
		if (first)
			exchange->handler = exchange->route->handler;
		exchange->failed = exchange->handler(exchange, &exchange->error) < 0;
		exchange_drop_body(exchange);
		if (exchange->failed || exchange->response)
			send_reply(exchange);
	} else if (first) {
		/* No GET uses a body, and one with no credential must not keep it in a queue. */
		if (exchange->route && streq(exchange->route->method, "GET"))
			exchange_drop_body(exchange);
		/*
		 * If it is suspended now, libmicrohttpd reads the socket on resuming, and hangs up
		 * on a client that has closed its sending half. At the next call it has stopped
		 * reading.
		 */
		return;
	} else if (dispatch_to_pool(exchange, call_route, &exchange->error) < 0) {
		exchange->failed = true;
		send_reply(exchange);
	}
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *data,
				  size_t *len, void **state)
{
	struct exchange *exchange = *state;

	(void)version;
	db_thread_forbid();
	if (!exchange)
		on_head(*state = exchange_new(server, connection, method, path));
	else if (exchange->phase == PHASE_HEAD)
		after_head(exchange);
	else if (*len)
		return on_body(exchange, data, len) ? MHD_YES : MHD_NO;
	else
		on_whole_request(exchange);
	return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	(void)context, (void)connection, (void)code;
	exchange_free(steal(*state));
}

/* By default "%2F" would become a slash before routing, and "%00" would cut the path short. */
static size_t keep_escaped(void *context, struct MHD_Connection *connection, char *text)
{
	(void)context, (void)connection;
	return strlen(text);
}

static int serve_previews(struct server *server, struct error *err)
{
	const struct preview_config *config = &server->service->config->previews;
	auto_free char *bound = NULL, *local = NULL, *key = NULL;
	auto_close int fd = -1;

	if (listen_on(config->listen, &fd, &bound, err) < 0)
		return error_wrap(err, "under 'previews'");
	if (db_node(server->service->db) &&
	    secret_get(server->service->db, "previews", &key, err) < 0)
		return -1;
	local = xasprintf("http://localhost%s", strrchr(bound, ':'));
	preview_urls_init(server->service->preview_urls, config->url ? config->url : local, key);
	return gateway_start(&server->gateway, server->service, steal_fd(&fd), err);
}

int server_start(struct server *server, struct app *app, struct agents *agents, struct error *err)
{
	auto_close int fd = -1;

	sem_init(&server->spool_writers, 0, SPOOL_WRITERS);
	server->started_ms = now_ms();
	server->app = app;
	server->agents = agents;
	server->service = app->service;
	conn_limits_init(&server->conn_limits, &server->service->config->policy.limits);
	if (listen_on(server->service->config->listen, &fd, &server->url, err) < 0 ||
	    serve_previews(server, err) < 0 || waiters_start(&server->waiters, err) < 0 ||
	    dispatch_start(server, err) < 0)
		return -1;
	server->service->notifier->observer = waiters_notify;
	server->service->notifier->observer_context = &server->waiters;
	/* clang-format off */
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
		on_request, server,
		MHD_OPTION_LISTEN_SOCKET, steal_fd(&fd),
		MHD_OPTION_THREAD_POOL_SIZE, LOOP_THREADS,
		MHD_OPTION_CONNECTION_LIMIT, server->conn_limits.max_connections,
		MHD_OPTION_NOTIFY_CONNECTION, conn_limits_notify, &server->conn_limits,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
		MHD_OPTION_UNESCAPE_CALLBACK, keep_escaped, NULL,
		MHD_OPTION_END);
	/* clang-format on */
	return server->daemon ? 0 : error_sys(err, "cannot start the HTTP server");
}

static void await_exchanges(const struct server *server, int64_t ms)
{
	int64_t deadline = monotonic_ms() + ms;

	while (server->exchanges && monotonic_ms() < deadline)
		usleep(2000);
}

void server_release(struct server *server)
{
	gateway_release(&server->gateway);
	waiters_close(&server->waiters);
	await_exchanges(server, STOP_GRACE);
	/* libmicrohttpd cannot stop while a connection is suspended. */
	dispatch_stop(server);
	await_exchanges(server, LAST_REPLIES_GRACE);
	if (server->daemon)
		MHD_stop_daemon(steal(server->daemon));
	free_pointer(&server->url);
}
