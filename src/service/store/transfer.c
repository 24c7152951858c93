#include "store/transfer.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "store/nodes.h"
#include "store/store.h"

/* These tables get rows as soon as a store is opened or served from, so those are replaced. */
static const char *const incidental[] = { "migrations", "syncs", "sweeps",
					  "secrets",    "work",  "nodes" };

struct transfer {
	struct db *from, *to;
	struct list statements; /* which must last as long as the databases */
	int64_t rows;
};

struct table {
	const char *name;
	struct list columns, types;
};

/* One row. Numbers go as text, so that they too can be NULL. */
struct row {
	struct value *values;
	struct buf *blobs;
	size_t count;
};

static void transfer_release(struct transfer *transfer)
{
	db_free(transfer->from);
	db_free(transfer->to);
	list_release(&transfer->statements);
}

static void table_release(struct table *table)
{
	list_release(&table->columns);
	list_release(&table->types);
}

static void row_release(struct row *row)
{
	for (size_t i = 0; i < row->count; i++)
		buf_release(&row->blobs[i]);
	free(row->blobs);
	free(row->values);
}

static const char *statement(struct transfer *transfer, const char *start, const char *end)
{
	list_addf(&transfer->statements, "%s%s", start, end);
	return transfer->statements.items[transfer->statements.len - 1];
}

static int count_rows(struct transfer *transfer, struct db *db, const char *table, int64_t *count,
		      struct error *err)
{
	return db_number(db, statement(transfer, "SELECT COUNT(*) FROM ", table), NULL, count, err);
}

static int ensure_empty(struct transfer *transfer, const char *table, struct error *err)
{
	int64_t count;

	if (name_index(table, incidental, COUNT(incidental)) >= 0)
		return db_run(transfer->to, statement(transfer, "DELETE FROM ", table), NULL, err);
	if (count_rows(transfer, transfer->to, table, &count, err) < 0)
		return -1;
	if (count)
		return error_set(err, ERR_NOT_EMPTY,
				 "the database is in use: it has %s; choose an empty one", table);
	return 0;
}

static const char *insertion(struct transfer *transfer, const struct table *table,
			     const char *columns)
{
	auto_buf struct buf sql = { 0 };

	buf_printf(&sql, "%s (%s) VALUES (", table->name, columns);
	for (size_t i = 0; i < table->types.len; i++)
		buf_printf(&sql, "%sCAST($%zu AS %s)", i ? ", " : "", i + 1, table->types.items[i]);
	buf_printf(&sql, ") RETURNING %s", columns);
	return statement(transfer, "INSERT INTO ", sql.data);
}

static void read_row(const struct table *table, const struct rows *source, struct row *row)
{
	row->count = table->types.len;
	row->values = xcalloc(row->count + 1, sizeof(*row->values));
	row->blobs = xcalloc(row->count, sizeof(*row->blobs));
	for (size_t i = 0; i < row->count; i++) {
		if (streq(table->types.items[i], "BYTEA")) {
			rows_bytes(source, (int)i, &row->blobs[i]);
			row->values[i] = (struct value)BYTES(&row->blobs[i]);
		} else {
			row->values[i] = (struct value)TEXT(rows_text(source, (int)i));
		}
	}
}

static bool reads_back(const struct value *value, const struct rows *stored, int column)
{
	auto_buf struct buf bytes = { 0 };

	if (value->type == VALUE_TEXT)
		return value->text ? streq(value->text, rows_text(stored, column))
				   : !rows_text(stored, column);
	rows_bytes(stored, column, &bytes);
	return bytes.len == value->bytes->len &&
	       memcmp(buf_text(&bytes), buf_text(value->bytes), bytes.len) == 0;
}

static int copy_row(struct transfer *transfer, const struct table *table, const char *insert,
		    const struct rows *source, struct error *err)
{
	auto_with(row_release) struct row row = { 0 };
	auto_rows struct rows stored = { 0 };
	int found;

	read_row(table, source, &row);
	if ((found = db_query(transfer->to, insert, row.values, &stored, err)) < 0)
		return -1;
	for (size_t i = 0; i < row.count; i++)
		if (!found || !reads_back(&row.values[i], &stored, (int)i))
			return error_set(err, ERR_STORE_DIFFERS,
					 "PostgreSQL did not keep '%s' of '%.64s' as it was",
					 table->columns.items[i], rows_text(source, 0));
	transfer->rows++;
	return 0;
}

static int compare_counts(struct transfer *transfer, const char *table, struct error *err)
{
	int64_t had, has;

	if (count_rows(transfer, transfer->from, table, &had, err) < 0 ||
	    count_rows(transfer, transfer->to, table, &has, err) < 0)
		return -1;
	return had == has
		       ? 0
		       : error_set(err, ERR_STORE_DIFFERS, "PostgreSQL has another number of rows");
}

static int copy_table(struct transfer *transfer, const char *name, struct error *err)
{
	auto_with(table_release) struct table table = { name };
	auto_free char *columns = NULL, *select = NULL;
	auto_rows struct rows source = { 0 };
	const char *insert;
	int found;

	if (db_list(transfer->from, "SELECT name FROM pragma_table_info($1) ORDER BY cid",
		    VALUES(TEXT(name)), &table.columns, err) < 0 ||
	    db_list(transfer->from, "SELECT type FROM pragma_table_info($1) ORDER BY cid",
		    VALUES(TEXT(name)), &table.types, err) < 0)
		return -1;
	columns = list_join(&table.columns, ", ");
	insert = insertion(transfer, &table, columns);
	select = xasprintf("SELECT %s FROM ", columns);
	found = db_query(transfer->from, statement(transfer, select, name), NULL, &source, err);
	for (; found > 0; found = rows_next(&source, err))
		if (copy_row(transfer, &table, insert, &source, err) < 0)
			return -1;
	return found < 0 ? -1 : compare_counts(transfer, name, err);
}

/* In the order that they were made, a table comes after any that it refers to. */
static int copy_tables(struct transfer *transfer, struct error *err)
{
	auto_list struct list tables = { 0 };
	int64_t replicas;

	if (nodes_count(transfer->to, &replicas, err) < 0 ||
	    db_list(transfer->from,
		    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid",
		    NULL, &tables, err) < 0)
		return -1;
	if (replicas)
		return error_set(err, ERR_STORE_BUSY,
				 "a service is using the database; stop it first");
	for (size_t i = 0; i < tables.len; i++)
		if (ensure_empty(transfer, tables.items[i], err) < 0)
			return -1;
	for (size_t i = 0; i < tables.len; i++)
		if (copy_table(transfer, tables.items[i], err) < 0)
			return error_wrap(err, "cannot copy the table '%s'", tables.items[i]);
	return 0;
}

static int copy_store(const char *data_dir, const char *url, int64_t *rows, struct error *err)
{
	auto_with(transfer_release) struct transfer transfer = { 0 };
	auto_transaction struct transaction reading = { 0 }, writing = { 0 };

	/* Leaving WAL mode makes it one file. A service that was killed may have left leases. */
	if (store_connect(url, &transfer.to, err) < 0 ||
	    store_open(data_dir, &transfer.from, err) < 0 ||
	    db_script(transfer.from, "PRAGMA journal_mode = DELETE", err) < 0 ||
	    work_recover(transfer.from, err) < 0 ||
	    transaction_begin(&reading, transfer.from, DURABLE, err) < 0 ||
	    transaction_begin(&writing, transfer.to, DURABLE, err) < 0 ||
	    db_script(transfer.to, "SET LOCAL idle_in_transaction_session_timeout = 0", err) < 0 ||
	    copy_tables(&transfer, err) < 0)
		return -1;
	*rows = transfer.rows;
	return transaction_commit(&writing, err);
}

int store_transfer(const char *data_dir, const char *url, const char *retired, int64_t *rows,
		   struct error *err)
{
	auto_free char *path = store_path(data_dir);

	if (access(path, R_OK | W_OK) < 0)
		return error_sys(err, "cannot open '%s'", path);
	if (access(retired, F_OK) == 0)
		return error_set(err, ERR_NOT_EMPTY, "'%s' exists already; move it aside", retired);
	if (copy_store(data_dir, url, rows, err) < 0)
		return -1;
	if (rename(path, retired) < 0)
		return error_sys(err, "the store was copied, but '%s' must be moved aside by hand",
				 path);
	return 0;
}
