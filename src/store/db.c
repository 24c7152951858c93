#include "store/db.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

struct cached {
	const char *sql;
	sqlite3_stmt *statement;
};

struct db {
	pthread_mutex_t lock; /* recursive */
	sqlite3 *sqlite;
	struct cached *cache;
	size_t cache_count;
};

static int failure(const struct db *db, struct error *err)
{
	return error_retry(err, "store_failed", SECOND, "the store failed: %s",
			   sqlite3_errmsg(db->sqlite));
}

int db_script(struct db *db, const char *sql, struct error *err)
{
	LOCK(&db->lock);

	return sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : failure(db, err);
}

/* Most commits change a row in each of a few tables, so small pages leave far less to sync. */
int db_open(const char *path, struct db **out, struct error *err)
{
	struct db *db = xcalloc(1, sizeof(*db));
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

	db->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	if (sqlite3_open_v2(path ? path : ":memory:", &db->sqlite, flags, NULL) != SQLITE_OK ||
	    sqlite3_busy_timeout(db->sqlite, 10 * SECOND) != SQLITE_OK ||
	    db_script(
		    db,
		    "PRAGMA page_size = 1024; PRAGMA wal_autocheckpoint = 4000;"
		    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
		    "PRAGMA journal_size_limit = 16777216",
		    err) < 0) {
		failure(db, err);
		db_free(db);
		return -1;
	}
	*out = db;
	return 0;
}

void db_free(struct db *db)
{
	if (!db)
		return;
	for (size_t i = 0; i < db->cache_count; i++)
		sqlite3_finalize(db->cache[i].statement);
	free(db->cache);
	sqlite3_close(db->sqlite);
	free(db);
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
	sqlite3_stmt *statement;

	for (size_t i = 0; i < db->cache_count; i++)
		if (db->cache[i].sql == sql && !sqlite3_stmt_busy(db->cache[i].statement))
			return db->cache[i].statement;
	if (sqlite3_prepare_v3(db->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
	    SQLITE_OK)
		return NULL;
	*append(db->cache, db->cache_count) = (struct cached){ sql, statement };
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
	int64_t count = 0, number;

	while (values && values[count].type != VALUE_END)
		count++;
	for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
		if (!values ||
		    !parse_number(sqlite3_bind_parameter_name(statement, i) + 1, count, &number) ||
		    !number)
			abort();
		if (bind_value(statement, i, &values[number - 1]) != SQLITE_OK)
			return false;
	}
	return true;
}

int db_query(struct db *db, const char *sql, const struct value *values, struct rows *rows,
	     struct error *err)
{
	pthread_mutex_lock(&db->lock);
	*rows = (struct rows){ db, prepare(db, sql) };
	if (!rows->statement || !bind_values(rows->statement, values))
		return failure(db, err);
	return rows_next(rows, err);
}

int rows_next(struct rows *rows, struct error *err)
{
	int status = sqlite3_step(rows->statement);

	return status == SQLITE_ROW ? 1 : status == SQLITE_DONE ? 0 : failure(rows->db, err);
}

int64_t rows_number(const struct rows *rows, int column)
{
	return sqlite3_column_int64(rows->statement, column);
}

const char *rows_text(const struct rows *rows, int column)
{
	return (const char *)sqlite3_column_text(rows->statement, column);
}

char *rows_copy(const struct rows *rows, int column)
{
	return xstrdup(rows_text(rows, column));
}

void rows_bytes(const struct rows *rows, int column, struct buf *out)
{
	const void *bytes = sqlite3_column_blob(rows->statement, column);

	buf_add(out, bytes, (size_t)sqlite3_column_bytes(rows->statement, column));
}

void rows_release(struct rows *rows)
{
	if (rows->statement) {
		sqlite3_reset(rows->statement);
		sqlite3_clear_bindings(rows->statement);
	}
	if (rows->db)
		pthread_mutex_unlock(&rows->db->lock);
	*rows = (struct rows){ 0 };
}

int db_run(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	auto_rows struct rows rows = { 0 };

	return db_query(db, sql, values, &rows, err) < 0 ? -1 : sqlite3_changes(db->sqlite);
}

int db_number(struct db *db, const char *sql, const struct value *values, int64_t *number,
	      struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, sql, values, &rows, err);

	*number = found > 0 ? rows_number(&rows, 0) : 0;
	return found < 0 ? -1 : 0;
}

int db_list(struct db *db, const char *sql, const struct value *values, struct list *list,
	    struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, sql, values, &rows, err);

	for (; found > 0; found = rows_next(&rows, err))
		list_add(list, rows_text(&rows, 0));
	return found;
}

int transaction_begin(struct transaction *transaction, struct db *db, enum durability durability,
		      struct error *err)
{
	pthread_mutex_lock(&db->lock);
	*transaction = (struct transaction){ db, sqlite3_get_autocommit(db->sqlite) };
	if (!transaction->outermost)
		return 0;
	if (durability == LAZY && db_script(db, "PRAGMA synchronous = NORMAL", err) < 0)
		return -1;
	return db_run(db, "BEGIN IMMEDIATE", NULL, err) < 0 ? -1 : 0;
}

int transaction_commit(struct transaction *transaction, struct error *err)
{
	int status = transaction->outermost ? db_run(transaction->db, "COMMIT", NULL, err) : 0;

	transaction_release(transaction);
	return status < 0 ? -1 : 0;
}

void transaction_release(struct transaction *transaction)
{
	struct db *db = transaction->db;
	struct error ignored;

	if (!db)
		return;
	if (transaction->outermost && !sqlite3_get_autocommit(db->sqlite))
		db_run(db, "ROLLBACK", NULL, &ignored);
	if (transaction->outermost)
		db_script(db, "PRAGMA synchronous = FULL", &ignored);
	pthread_mutex_unlock(&db->lock);
	*transaction = (struct transaction){ 0 };
}

int db_run_lazily(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	int changed;

	if (transaction_begin(&transaction, db, LAZY, err) < 0 ||
	    (changed = db_run(db, sql, values, err)) < 0)
		return -1;
	return transaction_commit(&transaction, err) < 0 ? -1 : changed;
}
