#include "store/pg_conn.h"

#include <limits.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "base/utf8.h"
#include "store/pg_dial.h"

#define MAX_VALUES 64

/* These numbers are fixed in every server. */
enum {
	TYPE_BYTEA = 17,
	TYPE_BIGINT = 20,
	TYPE_TEXT = 25
};

/* A replica that freezes inside a transaction holds up all others until the server drops it. */
#define SESSION_SETTINGS                                                                           \
	"SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '30s';"               \
	"SET default_transaction_isolation = 'read committed'; SET client_encoding = 'UTF8';"      \
	"SELECT set_config('synchronous_commit', 'on', false)"                                     \
	" WHERE current_setting('synchronous_commit') = 'off'"

/* Values, as libpq takes them. */
struct arguments {
	int count;
	Oid types[MAX_VALUES];
	const char *data[MAX_VALUES];
	int lengths[MAX_VALUES], binary[MAX_VALUES];
	struct list made;
};

/* Keeps any attempt to connect, for the next pg_conn_open(). */
static void disconnect(struct pg_conn *conn)
{
	PQfinish(conn->connection);
	free(conn->prepared);
	*conn = (struct pg_conn){ .dial = conn->dial };
}

void pg_conn_close(struct pg_conn *conn)
{
	disconnect(conn);
	pg_dial_abandon(&conn->dial);
}

/* Only the first line, as the others may quote what was to be stored. */
int pg_conn_fail(struct pg_conn *conn, struct error *err)
{
	const char *reason = conn->connection ? PQerrorMessage(conn->connection) : "";

	if (!reason[0])
		reason = "the connection to PostgreSQL was lost";
	error_fill(err, ERR_STORE_FAILED, SECOND, "the store failed: %.*s",
		   (int)strcspn(reason, "\n"), reason);
	disconnect(conn);
	return -1;
}

bool pg_conn_is_open(struct pg_conn *conn)
{
	struct pollfd input = { PQsocket(conn->connection), POLLIN };

	while (PQstatus(conn->connection) == CONNECTION_OK && poll(&input, 1, 0) > 0 &&
	       PQconsumeInput(conn->connection))
		continue;
	if (PQstatus(conn->connection) != CONNECTION_OK)
		disconnect(conn);
	return conn->connection;
}

/* libpq would print it, among the lines of our log. */
static void drop_notice(void *context, const char *message)
{
	(void)context, (void)message;
}

/* After a bare "/" or "@" in a password, libpq takes a part of it for the port or the host. */
static bool has_stray_at(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *rest = scheme_end ? strpbrk(scheme_end + strlen("://"), "@/") : NULL;

	return rest && memchr(rest + 1, '@', strcspn(rest + 1, "?"));
}

/* libpq's words for a URL that it cannot read, or misreads, would quote the password. */
static int check_url(const char *url, struct error *err)
{
	PQconninfoOption *options = has_stray_at(url) ? NULL : PQconninfoParse(url, NULL);

	if (!options)
		return error_set(
			err, ERR_INVALID_CONFIG,
			"it is not a URL that libpq can read; check its parameters' names, and percent-encode any odd character");
	PQconninfoFree(options);
	return 0;
}

int pg_conn_open(struct pg_conn *conn, const char *url, const struct db_wait *wait,
		 struct error *err)
{
	if (check_url(url, err) < 0 || pg_dial(&conn->dial, url, wait, &conn->connection, err) < 0)
		return -1;
	if (PQstatus(conn->connection) != CONNECTION_OK ||
	    PQsetnonblocking(conn->connection, 1) < 0)
		return pg_conn_fail(conn, err);
	PQsetNoticeProcessor(conn->connection, drop_notice, NULL);
	return pg_conn_script(conn, SESSION_SETTINGS, wait, err);
}

/*
 * Sends what libpq has buffered, and reads until PQgetResult() would not block. The socket is
 * polled once more when the time is up, since it may be this process that was held up.
 */
static int await_result(struct pg_conn *conn, const struct db_wait *wait, struct error *err)
{
	int unsent;

	while ((unsent = PQflush(conn->connection)) > 0 || PQisBusy(conn->connection)) {
		struct pollfd socket = { PQsocket(conn->connection),
					 unsent ? POLLIN | POLLOUT : POLLIN };
		int slice = db_wait_slice(wait);
		bool ready = poll(&socket, 1, slice) > 0;

		if (unsent < 0 || socket.fd < 0 || (ready && !PQconsumeInput(conn->connection)))
			return pg_conn_fail(conn, err);
		if (!ready && !slice) {
			disconnect(conn);
			return db_wait_fail(err);
		}
	}
	return 0;
}

static void clear_result(PGresult **result)
{
	PQclear(*result);
}

/*
 * Reads the results of what has just been sent, given what libpq's PQsend function returned. If all
 * are successes and `kept` is not NULL, the last is left there.
 */
static int read_results(struct pg_conn *conn, int sent, PGresult **kept, const struct db_wait *wait,
			struct error *err)
{
	auto_with(clear_result) PGresult *last = NULL;

	if (!sent)
		return pg_conn_fail(conn, err);
	for (;;) {
		PGresult *next;

		if (await_result(conn, wait, err) < 0)
			return -1;
		if (!(next = PQgetResult(conn->connection)))
			break;
		PQclear(last);
		last = next;
		if (PQresultStatus(last) != PGRES_COMMAND_OK &&
		    PQresultStatus(last) != PGRES_TUPLES_OK)
			return pg_conn_fail(conn, err);
	}
	if (!last)
		return pg_conn_fail(conn, err);
	if (kept)
		*kept = steal(last);
	return 0;
}

int pg_conn_script(struct pg_conn *conn, const char *sql, const struct db_wait *wait,
		   struct error *err)
{
	return read_results(conn, PQsendQuery(conn->connection, sql), NULL, wait, err);
}

static const char *keep(struct arguments *arguments, const char *text)
{
	list_add(&arguments->made, text);
	return arguments->made.items[arguments->made.len - 1];
}

/* The server refuses what is not UTF-8, and no retry would get a stranger's bytes past that. */
static const char *as_utf8(struct arguments *arguments, const char *text)
{
	auto_buf struct buf repaired = { 0 };

	if (!text || utf8_valid(text, strlen(text)))
		return text;
	utf8_repair(&repaired, text, strlen(text));
	return keep(arguments, repaired.data);
}

static void add_argument(struct arguments *arguments, const struct value *value)
{
	int i = arguments->count++;

	if (i >= MAX_VALUES || (value->type == VALUE_BYTES && value->bytes->len > INT_MAX))
		abort();
	if (value->type == VALUE_NUMBER) {
		arguments->types[i] = TYPE_BIGINT;
		arguments->data[i] = keep(arguments, number_text(value->number).text);
	} else if (value->type == VALUE_TEXT) {
		arguments->types[i] = TYPE_TEXT;
		arguments->data[i] = as_utf8(arguments, value->text);
	} else {
		arguments->types[i] = TYPE_BYTEA;
		arguments->data[i] = buf_text(value->bytes);
		arguments->lengths[i] = (int)value->bytes->len;
		arguments->binary[i] = 1;
	}
}

static void arguments_release(struct arguments *arguments)
{
	list_release(&arguments->made);
}

/* Returns the statement's position. */
static int prepare(struct pg_conn *conn, const char *sql, const struct arguments *arguments,
		   const struct db_wait *wait, struct error *err)
{
	int position = 0, sent;

	for (; (size_t)position < conn->prepared_count; position++)
		if (conn->prepared[position] == sql)
			return position;
	*append(conn->prepared, conn->prepared_count) = sql;
	sent = PQsendPrepare(conn->connection, number_text(position).text, sql, arguments->count,
			     arguments->types);
	return read_results(conn, sent, NULL, wait, err) < 0 ? -1 : position;
}

int pg_conn_query(struct pg_conn *conn, const char *sql, const struct value *values,
		  PGresult **result, const struct db_wait *wait, struct error *err)
{
	auto_with(arguments_release) struct arguments arguments = { 0 };
	int position, sent;

	for (; values && values->type != VALUE_END; values++)
		add_argument(&arguments, values);
	if ((position = prepare(conn, sql, &arguments, wait, err)) < 0)
		return -1;
	sent = PQsendQueryPrepared(conn->connection, number_text(position).text, arguments.count,
				   arguments.data, arguments.lengths, arguments.binary, 0);
	return read_results(conn, sent, result, wait, err);
}
