/*
 * The driver of PostgreSQL. Every transaction takes one advisory lock, which makes them serial
 * across all replicas, and every commit is durable: the server can crash while we live on, and
 * must not then have forgotten what we were told. Nothing is ever sent twice.
 */

#include "base/clock.h"
#include "base/id.h"
#include "base/lock.h"
#include "store/driver.h"
#include "store/pg_conn.h"

#define READERS 4
#define RECONNECT_PAUSE 250

/* Longer than the session's lock_timeout, so that a server that is working gives its own reason. */
#define BACKGROUND_LIMIT (40 * SECOND)

/* The key spells "ranproof". */
#define BEGIN "BEGIN; SELECT pg_advisory_xact_lock(8241990222300016486)"

struct deferred_call {
	db_callback *callback;
	void *context;
	char *text;
};

struct postgres {
	struct db db;
	char *url;

	pthread_mutex_t turn; /* held for a transaction, and guards these */
	struct pg_conn writer;
	struct deferred_call *calls; /* to make when it is over */
	size_t call_count;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t returned;
	struct pg_conn readers[READERS];
	bool busy[READERS];
	struct error refusal; /* why the last try to connect failed */
	int64_t next_try;
};

/* The database that this thread has a transaction on. */
static _Thread_local struct postgres *inside;

static struct postgres *postgres_of(struct db *db)
{
	return (struct postgres *)db;
}

/* So that threads do not queue up to sit out a timeout each. */
static int check_pause(struct postgres *postgres, struct error *err)
{
	LOCK(&postgres->lock);

	if (monotonic_ms() >= postgres->next_try)
		return 0;
	*err = postgres->refusal;
	return -1;
}

static int start_pause(struct postgres *postgres, const struct error *refusal)
{
	LOCK(&postgres->lock);

	postgres->refusal = *refusal;
	postgres->next_try = monotonic_ms() + RECONNECT_PAUSE;
	return -1;
}

static int reconnect(struct postgres *postgres, struct pg_conn *conn, const struct db_wait *wait,
		     struct error *err)
{
	if (pg_conn_is_open(conn))
		return 0;
	if (check_pause(postgres, err) < 0)
		return -1;
	return pg_conn_open(conn, postgres->url, wait, err) < 0 ? start_pause(postgres, err) : 0;
}

/* Returns NULL if none comes free in time. */
static struct pg_conn *take_reader(struct postgres *postgres, const struct db_wait *wait)
{
	LOCK(&postgres->lock);

	for (;;) {
		int slice;

		for (size_t i = 0; i < READERS; i++)
			if (!postgres->busy[i]) {
				postgres->busy[i] = true;
				return &postgres->readers[i];
			}
		if (!(slice = db_wait_slice(wait)))
			return NULL;
		wait_until(&postgres->returned, &postgres->lock, monotonic_ms() + slice);
	}
}

static void return_reader(struct postgres *postgres, const struct pg_conn *reader)
{
	LOCK(&postgres->lock);

	postgres->busy[reader - postgres->readers] = false;
	pthread_cond_signal(&postgres->returned);
}

/* The whole answer is read at once, so a cursor holds no connection. */
static int query(struct rows *rows, const char *sql, const struct value *values, struct error *err)
{
	struct postgres *postgres = postgres_of(rows->db);
	struct db_wait wait = db_wait_begin(rows->db);
	PGresult *result = NULL;

	if (inside == postgres) {
		pg_conn_query(&postgres->writer, sql, values, &result, &wait, err);
	} else {
		struct pg_conn *reader = take_reader(postgres, &wait);

		if (!reader)
			return db_wait_fail(err);
		if (reconnect(postgres, reader, &wait, err) == 0)
			pg_conn_query(reader, sql, values, &result, &wait, err);
		return_reader(postgres, reader);
	}
	rows->cursor = result;
	rows->row = -1;
	return result ? 0 : -1;
}

static int next(struct rows *rows, struct error *err)
{
	(void)err;
	return ++rows->row < PQntuples(rows->cursor);
}

static const char *text(const struct rows *rows, int column)
{
	return PQgetisnull(rows->cursor, rows->row, column)
		       ? NULL
		       : PQgetvalue(rows->cursor, rows->row, column);
}

/* A truth is "t" or "f". */
static int64_t number(const struct rows *rows, int column)
{
	const char *digits = PQgetvalue(rows->cursor, rows->row, column);

	return digits[0] == 't' ? 1 : strtoll(digits, NULL, 10);
}

static void bytes(const struct rows *rows, int column, struct buf *out)
{
	const char *escaped = PQgetvalue(rows->cursor, rows->row, column);
	size_t len;
	unsigned char *data = PQunescapeBytea((const unsigned char *)escaped, &len);

	if (!data)
		abort();
	buf_add(out, data, len);
	PQfreemem(data);
}

static void release(struct rows *rows)
{
	PQclear(rows->cursor);
}

static bool take_writer(struct postgres *postgres, const struct db_wait *wait)
{
	int slice;

	do {
		slice = db_wait_slice(wait);
		if (lock_until(&postgres->turn, monotonic_ms() + slice))
			return true;
	} while (slice);
	return false;
}

static int begin(struct transaction *transaction, enum durability durability, struct error *err)
{
	struct postgres *postgres = postgres_of(transaction->db);
	struct db_wait wait = db_wait_begin(transaction->db);

	(void)durability;
	if (inside == postgres)
		return 0;
	if (!take_writer(postgres, &wait))
		return db_wait_fail(err);
	transaction->outermost = true;
	inside = postgres;
	if (reconnect(postgres, &postgres->writer, &wait, err) < 0)
		return -1;
	return pg_conn_script(&postgres->writer, BEGIN, &wait, err);
}

/* Runs statements inside this thread's transaction. */
static int execute(struct db *db, const char *sql, struct error *err)
{
	struct db_wait wait = db_wait_begin(db);

	return pg_conn_script(&postgres_of(db)->writer, sql, &wait, err);
}

/*
 * A commit that we stop waiting for keeps the advisory lock until the server has dealt with it. So
 * the next transaction, on any replica, sees for certain whether it held.
 */
static int commit(struct db *db, struct error *err)
{
	db_note_commit();
	return execute(db, "COMMIT", err);
}

static bool after_transaction(struct db *db, db_callback *callback, void *context, const char *text)
{
	struct postgres *postgres = postgres_of(db);

	if (inside != postgres)
		return false;
	*append(postgres->calls, postgres->call_count) =
		(struct deferred_call){ callback, context, xstrdup(text) };
	return true;
}

/* The calls are made whatever became of the transaction, as a commit that failed may have held. */
static void pass_writer(struct postgres *postgres)
{
	auto_free struct deferred_call *calls = steal(postgres->calls);
	size_t count = postgres->call_count;

	postgres->call_count = 0;
	inside = NULL;
	pthread_mutex_unlock(&postgres->turn);
	for (size_t i = 0; i < count; i++) {
		calls[i].callback(calls[i].context, calls[i].text);
		free(calls[i].text);
	}
}

static void end(const struct transaction *transaction)
{
	struct postgres *postgres = postgres_of(transaction->db);
	struct error ignored;

	if (!transaction->outermost)
		return;
	if (PQtransactionStatus(postgres->writer.connection) != PQTRANS_IDLE)
		execute(transaction->db, "ROLLBACK", &ignored);
	pass_writer(postgres);
}

static int script(struct db *db, const char *sql, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	if (transaction_begin(&transaction, db, DURABLE, err) < 0 || execute(db, sql, err) < 0)
		return -1;
	return transaction_commit(&transaction, err);
}

/* Even a lone write takes the lock, or it could land in the middle of a transaction. */
static int run(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_rows struct rows rows = { 0 };

	if (transaction_begin(&transaction, db, DURABLE, err) < 0 ||
	    db_query(db, sql, values, &rows, err) < 0 || transaction_commit(&transaction, err) < 0)
		return -1;
	return (int)strtol(PQcmdTuples(rows.cursor), NULL, 10);
}

static void destroy(struct db *db)
{
	struct postgres *postgres = postgres_of(db);

	pg_conn_close(&postgres->writer);
	for (size_t i = 0; i < READERS; i++)
		pg_conn_close(&postgres->readers[i]);
	free(db->node);
	free(postgres->url);
	free(postgres);
}

static const struct driver driver = {
	.script = script,
	.run = run,
	.query = query,
	.next = next,
	.number = number,
	.text = text,
	.bytes = bytes,
	.release = release,
	.begin = begin,
	.commit = commit,
	.end = end,
	.destroy = destroy,
	.background_limit = BACKGROUND_LIMIT,
	.after_transaction = after_transaction,
};

int db_connect(const char *url, struct db **out, struct error *err)
{
	struct postgres *postgres = xcalloc(1, sizeof(*postgres));
	struct db_wait wait;

	*postgres = (struct postgres){
		.db = { &driver, id_new("node_") },
		.url = xstrdup(url),
		.turn = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.returned = PTHREAD_COND_INITIALIZER,
	};
	wait = db_wait_begin(&postgres->db);
	if (pg_conn_open(&postgres->writer, url, &wait, err) < 0) {
		destroy(&postgres->db);
		return -1;
	}
	*out = &postgres->db;
	return 0;
}
