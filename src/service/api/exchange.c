#include "api/exchange.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "api/spool.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

struct exchange *exchange_new(struct server *server, struct MHD_Connection *connection,
			      const char *method, const char *path)
{
	struct exchange *exchange = xcalloc(1, sizeof(*exchange));

	exchange->server = server;
	exchange->connection = connection;
	exchange->usage = conn_limits_usage(connection);
	exchange->arrived = monotonic_ms();
	exchange->method = method;
	exchange->path = path;
	exchange->spool = -1;
	server->exchanges++;
	return exchange;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_argument(const struct exchange *exchange, const char *name)
{
	const char *value = NULL;

	if (MHD_lookup_connection_value_n(exchange->connection, MHD_GET_ARGUMENT_KIND, name,
					  strlen(name), &value, NULL) == MHD_NO)
		return NULL;
	return value ? value : "";
}

const char *exchange_credential(const struct exchange *exchange, const char *scheme)
{
	const char *header = exchange_header(exchange, "authorization");
	size_t len = strlen(scheme);

	if (!header || strncasecmp(header, scheme, len) != 0 || header[len] != ' ')
		return NULL;
	return header + len + strspn(header + len, " ");
}

int exchange_number(const struct exchange *exchange, const char *name, int64_t max, int64_t *number,
		    struct error *err)
{
	const char *text = exchange_argument(exchange, name);

	if (text && !parse_number(text, max, number))
		return error_set(err, ERR_INVALID_REQUEST,
				 "'%s' must be a whole number from 0 to %" PRId64, name, max);
	return 0;
}

static void drop_state(struct exchange *exchange)
{
	if (exchange->release_state)
		exchange->release_state(exchange->state);
	free(exchange->state);
}

void *exchange_new_state(struct exchange *exchange, size_t size, void (*release)(void *state))
{
	drop_state(exchange);
	exchange->release_state = release;
	return exchange->state = xcalloc(1, size);
}

void exchange_subscribe(struct exchange *exchange, const char *id, bool only_done)
{
	waiters_remove(&exchange->server->waiters, &exchange->waiter);
	replace_string(&exchange->waiter.id, id);
	exchange->waiter.only_done = only_done;
	waiters_add(&exchange->server->waiters, &exchange->waiter);
}

void exchange_drop_body(struct exchange *exchange)
{
	conn_limits_drop_body(exchange->usage);
	buf_release(&exchange->body);
}

int reply_with(struct exchange *exchange, unsigned status, const char *type,
	       struct MHD_Response *response)
{
	if (!response)
		abort();
	MHD_add_response_header(response, "Content-Type", type);
	MHD_add_response_header(response, "Cache-Control", "no-store");
	/* A command's output must stay text, even if a browser is pointed at it. */
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	if (!MHD_get_response_header(response, "Content-Security-Policy"))
		MHD_add_response_header(response, "Content-Security-Policy",
					"default-src 'none'; sandbox");
	if (exchange->cookie)
		MHD_add_response_header(response, "Set-Cookie", exchange->cookie);
	exchange->status = status;
	exchange->response = response;
	return 0;
}

static struct MHD_Response *json_response(json_t *json)
{
	auto_free char *compact = json_text(json);
	char *text = xasprintf("%s\n", compact);

	json_decref(json);
	return MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE);
}

int reply_json(struct exchange *exchange, unsigned status, json_t *json)
{
	return reply_with(exchange, status, "application/json", json_response(json));
}

int reply_text(struct exchange *exchange, unsigned status, const char *type, const char *text,
	       size_t len)
{
	return reply_with(
		exchange, status, type,
		MHD_create_response_from_buffer(len, (void *)text, MHD_RESPMEM_MUST_COPY));
}

int reply_nothing(struct exchange *exchange)
{
	return reply_text(exchange, 204, "text/plain", "", 0);
}

static unsigned status_of(const struct error *problem)
{
	static const struct {
		const struct code *code;
		unsigned status;
	} statuses[] = {
#define CODE(constant, name, status, ...) { &constant, status },
#include "base/codes.def"
#undef CODE
	};

	for (size_t i = 0; i < COUNT(statuses); i++)
		if (statuses[i].status && error_is(problem, *statuses[i].code))
			return statuses[i].status;
	return problem->retry_ms ? 503 : 500;
}

/* A 503 invites a retry, so it has to say if the request may already have done its work. */
static json_t *view_problem(const struct exchange *exchange, unsigned status,
			    const struct error *problem)
{
	bool reads = streq(exchange->method, "GET") || streq(exchange->method, "HEAD");
	bool took_effect = status == 503 && exchange->may_have_written && !reads;
	auto_buf struct buf detail = { 0 };

	buf_puts(&detail, problem->message);
	if (took_effect && exchange->created)
		buf_printf(&detail, "; %s was created all the same", exchange->created);
	else if (took_effect)
		buf_puts(&detail, "; the request may have taken effect all the same");
	return json_pack("{s:s, s:i, s:s, s:o, s:o*}", "title", MHD_get_reason_phrase_for(status),
			 "status", (int)status, "code", problem->code, "detail",
			 json_from_text(buf_text(&detail)), "may_have_taken_effect",
			 took_effect ? json_true() : NULL);
}

void reply_problem(struct exchange *exchange, const struct error *problem)
{
	unsigned status = status_of(problem);
	struct MHD_Response *response = json_response(view_problem(exchange, status, problem));

	log_line(status >= 500 ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, problem->message, "code",
		 problem->code, "token", exchange->token.id, (char *)0);
	if (error_is(problem, ERR_UNAUTHORIZED))
		MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
	if (status == 405)
		MHD_add_response_header(response, "Allow", exchange->allow);
	if (status == 429 || status == 503)
		MHD_add_response_header(response, "Retry-After",
					number_text(1 + problem->retry_ms / SECOND).text);
	reply_with(exchange, status, "application/problem+json", response);
}

void exchange_free(struct exchange *exchange)
{
	if (!exchange)
		return;
	waiters_remove(&exchange->server->waiters, &exchange->waiter);
	if (exchange->response)
		MHD_destroy_response(exchange->response);
	drop_state(exchange);
	buf_release(&exchange->body);
	spool_release(exchange);
	conn_limits_end(exchange->usage);
	list_release(&exchange->params);
	token_release(&exchange->token);
	free(exchange->session);
	free(exchange->linked_run);
	free(exchange->cookie);
	free(exchange->allow);
	free(exchange->created);
	free(exchange->waiter.id);
	exchange->server->exchanges--;
	free(exchange);
}
