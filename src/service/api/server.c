/* Drives libmicrohttpd: takes each request through its head, its body and its handler. */
#include "api/server.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "api/credentials.h"
#include "api/listen.h"
#include "api/routes.h"
#include "api/spool.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/units.h"
#include "store/secrets.h"

#define THREADS 2
#define IDLE_SECONDS 30
#define BODY_TIMEOUT (2 * MINUTE)

static enum MHD_Result count_lengths(void *count, enum MHD_ValueKind kind, const char *key,
				     const char *value)
{
	(void)kind, (void)value;
	*(int *)count +=
		strcasecmp(key, "content-length") == 0 || strcasecmp(key, "transfer-encoding") == 0;
	return MHD_YES;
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

	return text && parse_number(text, INT64_MAX, &length) ? length : 0;
}

/* Anyone may have a link, and to many runs, so all links count as one caller. */
static const char *caller_of(const struct exchange *exchange)
{
	if (exchange->credential == BY_LINK)
		return "links";
	if (after_prefix(exchange->route, "/runners/") && exchange->handler != greet_runner)
		return "runners";
	return exchange->token.id;
}

static int take_head(struct exchange *exchange, const char *method, const char *path,
		     struct error *err)
{
	int lengths = 0;

	/* A proxy in front of us might believe the other one. */
	MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, count_lengths, &lengths);
	if (lengths > 1)
		return error_set(err, ERR_BAD_REQUEST,
				 "the request gives its length more than once");
	if (routes_match(exchange, method, path, err) < 0)
		return -1;
	if (declared_length(exchange) > exchange->max_body)
		return too_large(exchange, err);
	return conn_limits_begin(exchange->connection, caller_of(exchange), err);
}

static void drop_body(struct exchange *exchange)
{
	conn_limits_drop_body(exchange->connection);
	buf_release(&exchange->body);
}

static int take_body(struct exchange *exchange, const char *data, size_t len, struct error *err)
{
	if (exchange->spool >= 0) {
		exchange->deadline = monotonic_ms() + BODY_TIMEOUT;
		return exchange->spooled + (int64_t)len > exchange->max_body
			       ? too_large(exchange, err)
			       : spool_add(exchange, data, len, err);
	}
	if (!buf_add_capped(&exchange->body, data, len, (size_t)exchange->max_body))
		return too_large(exchange, err);
	return conn_limits_add_body(exchange->connection, len, err);
}

/*
 * A client that is still sending may not see a refusal, only a reset. So a refused body is read
 * and thrown away, up to a point, unless the client has asked before sending it.
 */
static int64_t discard_limit(const struct exchange *exchange)
{
	return 2 * exchange->server->service->config->policy.limits.webhook_size +
	       ((int64_t)16 << 20);
}

static enum MHD_Result on_head(struct server *server, struct MHD_Connection *connection,
			       const char *method, const char *path, void **state)
{
	struct exchange *exchange = *state = xcalloc(1, sizeof(*exchange));

	exchange->server = server;
	exchange->spool = -1;
	exchange->arrived = monotonic_ms();
	exchange->connection = exchange->waiter.connection = connection;
	exchange->deadline = monotonic_ms() + BODY_TIMEOUT;
	server->exchanges++;
	exchange->refused = take_head(exchange, method, path, &exchange->refusal) < 0;
	if (exchange->refused &&
	    (exchange_header(exchange, "expect") || error_is(&exchange->refusal, ERR_BAD_REQUEST) ||
	     declared_length(exchange) > discard_limit(exchange)))
		reply_problem(exchange, &exchange->refusal);
	return MHD_YES;
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *data,
				  size_t *len, void **state)
{
	struct exchange *exchange = *state;

	(void)version;
	if (!exchange)
		return on_head(server, connection, method, path, state);
	if (*len) {
		if (monotonic_ms() > exchange->deadline)
			return MHD_NO;
		if (!exchange->refused && take_body(exchange, data, *len, &exchange->refusal) < 0) {
			exchange->refused = true;
			drop_body(exchange);
		}
		exchange->received += (int64_t)*len;
		*len = 0;
		return !exchange->refused || exchange->received <= discard_limit(exchange) ? MHD_YES
											   : MHD_NO;
	}
	if (exchange->refused || credentials_confirm(exchange, &exchange->refusal) < 0 ||
	    exchange->handler(exchange, &exchange->refusal) < 0)
		reply_problem(exchange, &exchange->refusal);
	if (!exchange->offload)
		drop_body(exchange);
	return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	struct server *server = context;
	struct exchange *exchange = steal(*state);

	(void)code;
	if (!exchange)
		return;
	exchange_free(exchange);
	conn_limits_end(connection);
	server->exchanges--;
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

	sem_init(&server->spool_turns, 0, SPOOL_TURNS);
	server->started_ms = now_ms();
	server->app = app;
	server->agents = agents;
	server->service = app->service;
	conn_limits_init(&server->conn_limits, &server->service->config->policy.limits);
	if (listen_on(server->service->config->listen, &fd, &server->url, err) < 0 ||
	    serve_previews(server, err) < 0 || waiters_start(&server->waiters, err) < 0)
		return -1;
	server->service->notifier->observer = waiters_notify;
	server->service->notifier->observer_context = &server->waiters;
	/* clang-format off */
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
		on_request, server,
		MHD_OPTION_LISTEN_SOCKET, steal_fd(&fd),
		MHD_OPTION_THREAD_POOL_SIZE, THREADS,
		MHD_OPTION_CONNECTION_LIMIT, server->conn_limits.max_connections,
		MHD_OPTION_NOTIFY_CONNECTION, conn_limits_notify, &server->conn_limits,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
		MHD_OPTION_UNESCAPE_CALLBACK, keep_escaped, NULL,
		MHD_OPTION_END);
	/* clang-format on */
	return server->daemon ? 0 : error_sys(err, "cannot start the HTTP server");
}

void server_release(struct server *server)
{
	int64_t deadline = monotonic_ms() + 2 * SECOND;

	gateway_release(&server->gateway);
	waiters_close(&server->waiters);
	while (server->offloads || (server->exchanges && monotonic_ms() < deadline))
		usleep(2000);
	if (server->daemon)
		MHD_stop_daemon(steal(server->daemon));
	free_pointer(&server->url);
}
