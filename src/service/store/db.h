/*
 * The database: SQLite, or a PostgreSQL that replicas share. On both, transactions are serial. A
 * cursor or a transaction may hold up every other, so neither may last across a network call.
 * Every error is worth a retry, and a write that failed may have been stored all the same.
 *
 * SQL must be a string literal, because statements are cached by its address. It refers to its
 * arguments as $1, $2 and so on, and keeps to what PostgreSQL also runs.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/list.h"

struct db;

struct value {
	enum {
		VALUE_END,
		VALUE_NUMBER,
		VALUE_TEXT,
		VALUE_BYTES
	} type;
	int64_t number;
	const char *text;
	const struct buf *bytes;
};

/* clang-format off */
#define NUMBER(x) { VALUE_NUMBER, .number = (x) }
#define TEXT(x) { VALUE_TEXT, .text = (x) } /* NULL is SQL's NULL */
#define BYTES(x) { VALUE_BYTES, .bytes = (x) }
/* clang-format on */
#define VALUES(...) ((const struct value[]){ __VA_ARGS__, { VALUE_END } })

/* Opens the file, or memory if `path` is NULL. See store_open(), which also migrates it. */
int db_open(const char *path, struct db **out, struct error *err);

/* The same for PostgreSQL. See store_connect(). */
int db_connect(const char *url, struct db **out, struct error *err);

void db_free(struct db *db);

/* What this process is called among those that share the database, or NULL if it is SQLite. */
const char *db_node(const struct db *db);

/* Runs several statements, with no arguments. */
int db_script(struct db *db, const char *sql, struct error *err);

/* Returns how many rows changed. `values` may be NULL. */
int db_run(struct db *db, const char *sql, const struct value *values, struct error *err);

/* The same, but returns 0. */
int db_write(struct db *db, const char *sql, const struct value *values, struct error *err);

struct rows {
	struct db *db;
	void *cursor; /* the driver's, as is `row` */
	int row;
};

#define auto_rows auto_with(rows_release)

/*
 * Both return 1 if there is a row to read, else 0. What is read lasts until the next call. On
 * PostgreSQL, a query that is in no transaction waits for none, even if it writes.
 */
int db_query(struct db *db, const char *sql, const struct value *values, struct rows *rows,
	     struct error *err);
int rows_next(struct rows *rows, struct error *err);

int64_t rows_number(const struct rows *rows, int column);
const char *rows_text(const struct rows *rows, int column);
char *rows_copy(const struct rows *rows, int column);
void rows_bytes(const struct rows *rows, int column, struct buf *out);
void rows_release(struct rows *rows);

/* For a query whose answer is one number. No row, or NULL, gives 0. */
int db_number(struct db *db, const char *sql, const struct value *values, int64_t *number,
	      struct error *err);

/* Returns 1 if the query gives a row, else 0. */
int db_has_row(struct db *db, const char *sql, const struct value *values, struct error *err);

/* Adds the first column of every row to `list`. */
int db_list(struct db *db, const char *sql, const struct value *values, struct list *list,
	    struct error *err);

enum durability {
	/* On the disk when the commit returns, as is a statement outside any transaction. */
	DURABLE,
	/* Survives a crash, but a power cut only once a durable commit has followed. */
	LAZY,
};

/* Rolls back unless committed. One begun inside another is just a part of that one. */
struct transaction {
	struct db *db;
	bool outermost;
};

#define auto_transaction auto_with(transaction_release)

int transaction_begin(struct transaction *transaction, struct db *db, enum durability durability,
		      struct error *err);
int transaction_commit(struct transaction *transaction, struct error *err);
void transaction_release(struct transaction *transaction);

/* db_run(), in a lazy transaction of its own if it is not inside one. */
int db_run_lazily(struct db *db, const char *sql, const struct value *values, struct error *err);

typedef void db_callback(void *context, const char *text);

/*
 * Calls `callback` as soon as anyone whom it wakes would find this thread's transaction over. On
 * SQLite that is at once, since they have to wait for it anyway.
 */
void db_after_transaction(struct db *db, db_callback *callback, void *context, const char *text);
