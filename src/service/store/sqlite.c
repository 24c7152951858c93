/* The driver of SQLite: one connection, which threads take turns on. */
#include <poll.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "store/driver.h"

/* How long a call waits for another process, such as `ranproof token create`, to commit. */
#define BUSY_LIMIT (10 * SECOND)
#define LONGEST_BUSY_PAUSE 25

/* A statement that is running looks at the clock after this many of SQLite's instructions. */
#define PROGRESS_STEPS 100000

struct cached {
	const char *sql;
	sqlite3_stmt *statement;
};

struct sqlite {
	struct db db;
	pthread_mutex_t lock; /* recursive */
	struct db_wait wait;  /* of the call that has the lock */
	int64_t busy_since;
	sqlite3 *handle;
	struct cached *cache;
	size_t cache_count;
	bool lazy; /* whether the outermost transaction is */
};

static struct sqlite *sqlite_of(struct db *db)
{
	return (struct sqlite *)db;
}

static int failure(struct db *db, struct error *err)
{
	struct sqlite *sqlite = sqlite_of(db);
	int code = sqlite3_errcode(sqlite->handle);

	if (code == SQLITE_INTERRUPT || (code == SQLITE_BUSY && !db_wait_slice(&sqlite->wait)))
		return db_wait_fail(err);
	return error_retry(err, ERR_STORE_FAILED, SECOND, "the store failed: %s",
			   sqlite3_errmsg(sqlite->handle));
}

/* Stopping need not cut this wait short, because it does so to the call that has the lock. */
static int lock_connection(struct db *db, struct error *err)
{
	struct sqlite *sqlite = sqlite_of(db);
	struct db_wait wait = db_wait_begin(db);

	if (wait.deadline == NO_DEADLINE)
		pthread_mutex_lock(&sqlite->lock);
	else if (!lock_until(&sqlite->lock, wait.deadline))
		return db_wait_fail(err);
	sqlite->wait = wait;
	return 0;
}

/* Another process has the file locked. Returns whether to try again. */
static int on_busy(void *context, int tries)
{
	struct sqlite *sqlite = context;

	if (tries == 0)
		sqlite->busy_since = monotonic_ms();
	if (!db_wait_slice(&sqlite->wait) || monotonic_ms() - sqlite->busy_since >= BUSY_LIMIT)
		return false;
	poll(NULL, 0, MIN(tries + 1, LONGEST_BUSY_PAUSE));
	return true;
}

/* Returns whether to interrupt the statement. */
static int on_progress(void *context)
{
	return !db_wait_slice(&((struct sqlite *)context)->wait);
}

/* For a caller that has the lock. */
static int execute(struct db *db, const char *sql, struct error *err)
{
	return sqlite3_exec(sqlite_of(db)->handle, sql, NULL, NULL, NULL) == SQLITE_OK
		       ? 0
		       : failure(db, err);
}

static int script(struct db *db, const char *sql, struct error *err)
{
	int status;

	if (lock_connection(db, err) < 0)
		return -1;
	status = execute(db, sql, err);
	pthread_mutex_unlock(&sqlite_of(db)->lock);
	return status;
}

static sqlite3_stmt *prepare(struct sqlite *sqlite, const char *sql)
{
	sqlite3_stmt *statement;

	for (size_t i = 0; i < sqlite->cache_count; i++)
		if (sqlite->cache[i].sql == sql && !sqlite3_stmt_busy(sqlite->cache[i].statement))
			return sqlite->cache[i].statement;
	if (sqlite3_prepare_v3(sqlite->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
			       NULL) != SQLITE_OK)
		return NULL;
	*append(sqlite->cache, sqlite->cache_count) = (struct cached){ sql, statement };
	return statement;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct value *value)
{
	if (value->type == VALUE_NUMBER)
		return sqlite3_bind_int64(statement, index, value->number);
	if (value->type == VALUE_TEXT)
		return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
	return sqlite3_bind_blob64(statement, index, buf_text(value->bytes), value->bytes->len,
				   SQLITE_STATIC);
}

/* SQLite numbers parameters in order of appearance, whatever they are called. */
static bool bind_values(sqlite3_stmt *statement, const struct value *values)
{
	int64_t count = 0, position;

	while (values && values[count].type != VALUE_END)
		count++;
	for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
		if (!values ||
		    !parse_number(sqlite3_bind_parameter_name(statement, i) + 1, count,
				  &position) ||
		    !position)
			abort();
		if (bind_value(statement, i, &values[position - 1]) != SQLITE_OK)
			return false;
	}
	return true;
}

static int query(struct rows *rows, const char *sql, const struct value *values, struct error *err)
{
	if (lock_connection(rows->db, err) < 0) {
		rows->db = NULL; /* so that release() does not follow */
		return -1;
	}
	rows->cursor = prepare(sqlite_of(rows->db), sql);
	return rows->cursor && bind_values(rows->cursor, values) ? 0 : failure(rows->db, err);
}

static int next(struct rows *rows, struct error *err)
{
	bool commits = !sqlite3_stmt_readonly(rows->cursor) &&
		       sqlite3_get_autocommit(sqlite_of(rows->db)->handle);
	int status = sqlite3_step(rows->cursor);

	if (commits && status != SQLITE_BUSY)
		db_note_commit();
	return status == SQLITE_ROW ? 1 : status == SQLITE_DONE ? 0 : failure(rows->db, err);
}

static int64_t number(const struct rows *rows, int column)
{
	return sqlite3_column_int64(rows->cursor, column);
}

static const char *text(const struct rows *rows, int column)
{
	return (const char *)sqlite3_column_text(rows->cursor, column);
}

static void bytes(const struct rows *rows, int column, struct buf *out)
{
	const void *data = sqlite3_column_blob(rows->cursor, column);

	buf_add(out, data, (size_t)sqlite3_column_bytes(rows->cursor, column));
}

static void release(struct rows *rows)
{
	if (rows->cursor) {
		sqlite3_reset(rows->cursor);
		sqlite3_clear_bindings(rows->cursor);
	}
	pthread_mutex_unlock(&sqlite_of(rows->db)->lock);
}

static int run(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	auto_rows struct rows rows = { 0 };

	return db_query(db, sql, values, &rows, err) < 0 ? -1
							 : sqlite3_changes(sqlite_of(db)->handle);
}

static int begin(struct transaction *transaction, enum durability durability, struct error *err)
{
	struct db *db = transaction->db;

	if (lock_connection(db, err) < 0) {
		transaction->db = NULL; /* so that end() does not follow */
		return -1;
	}
	transaction->outermost = sqlite3_get_autocommit(sqlite_of(db)->handle);
	if (!transaction->outermost)
		return 0;
	sqlite_of(db)->lazy = durability == LAZY;
	if (durability == LAZY && execute(db, "PRAGMA synchronous = NORMAL", err) < 0)
		return -1;
	return execute(db, "BEGIN IMMEDIATE", err);
}

static int commit(struct db *db, struct error *err)
{
	db_note_commit();
	return run(db, "COMMIT", NULL, err);
}

static void end(const struct transaction *transaction)
{
	struct db *db = transaction->db;
	struct error ignored;

	if (transaction->outermost && !sqlite3_get_autocommit(sqlite_of(db)->handle))
		execute(db, "ROLLBACK", &ignored);
	if (transaction->outermost && sqlite_of(db)->lazy)
		execute(db, "PRAGMA synchronous = FULL", &ignored);
	pthread_mutex_unlock(&sqlite_of(db)->lock);
}

static void destroy(struct db *db)
{
	struct sqlite *sqlite = sqlite_of(db);

	for (size_t i = 0; i < sqlite->cache_count; i++)
		sqlite3_finalize(sqlite->cache[i].statement);
	free(sqlite->cache);
	sqlite3_close(sqlite->handle);
	free(sqlite);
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
};

/*
 * Most commits change a row in each of a few tables, so small pages leave far less to sync. The
 * cache is small as well, since the kernel has the same pages.
 */
int db_open(const char *path, struct db **out, struct error *err)
{
	struct sqlite *sqlite = xcalloc(1, sizeof(*sqlite));
	struct db *db = &sqlite->db;
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

	/* Counting takes a lock for each allocation. Only the first such call has effect. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	*sqlite = (struct sqlite){ { &driver }, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP };
	sqlite->wait = db_wait_begin(db);
	if (sqlite3_open_v2(path ? path : ":memory:", &sqlite->handle, flags, NULL) != SQLITE_OK ||
	    sqlite3_busy_handler(sqlite->handle, on_busy, sqlite) != SQLITE_OK ||
	    script(db,
		   "PRAGMA page_size = 1024; PRAGMA wal_autocheckpoint = 4000;"
		   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
		   "PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -768",
		   err) < 0) {
		failure(db, err);
		destroy(db);
		return -1;
	}
	sqlite3_progress_handler(sqlite->handle, PROGRESS_STEPS, on_progress, sqlite);
	*out = db;
	return 0;
}
