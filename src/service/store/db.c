#include "store/db.h"

#include "store/driver.h"

void db_free(struct db *db)
{
	if (db)
		db->driver->destroy(db);
}

const char *db_node(const struct db *db)
{
	return db->node;
}

int db_script(struct db *db, const char *sql, struct error *err)
{
	return db->driver->script(db, sql, err);
}

int db_run(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	return db->driver->run(db, sql, values, err);
}

int db_write(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	return db_run(db, sql, values, err) < 0 ? -1 : 0;
}

int db_query(struct db *db, const char *sql, const struct value *values, struct rows *rows,
	     struct error *err)
{
	*rows = (struct rows){ db };
	return db->driver->query(rows, sql, values, err) < 0 ? -1 : rows_next(rows, err);
}

int rows_next(struct rows *rows, struct error *err)
{
	return rows->db->driver->next(rows, err);
}

int64_t rows_number(const struct rows *rows, int column)
{
	return rows->db->driver->number(rows, column);
}

const char *rows_text(const struct rows *rows, int column)
{
	return rows->db->driver->text(rows, column);
}

char *rows_copy(const struct rows *rows, int column)
{
	return xstrdup(rows_text(rows, column));
}

void rows_bytes(const struct rows *rows, int column, struct buf *out)
{
	rows->db->driver->bytes(rows, column, out);
}

void rows_release(struct rows *rows)
{
	if (rows->db)
		rows->db->driver->release(rows);
	*rows = (struct rows){ 0 };
}

int db_number(struct db *db, const char *sql, const struct value *values, int64_t *number,
	      struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, sql, values, &rows, err);

	*number = found > 0 ? rows_number(&rows, 0) : 0;
	return found < 0 ? -1 : 0;
}

int db_has_row(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	auto_rows struct rows rows = { 0 };

	return db_query(db, sql, values, &rows, err);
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
	*transaction = (struct transaction){ db };
	return db->driver->begin(transaction, durability, err);
}

int transaction_commit(struct transaction *transaction, struct error *err)
{
	struct db *db = transaction->db;
	int status = transaction->outermost ? db->driver->commit(db, err) : 0;

	transaction_release(transaction);
	return status < 0 ? -1 : 0;
}

void transaction_release(struct transaction *transaction)
{
	if (transaction->db)
		transaction->db->driver->end(transaction);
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

void db_after_transaction(struct db *db, db_callback *callback, void *context, const char *text)
{
	if (!db->driver->after_transaction ||
	    !db->driver->after_transaction(db, callback, context, text))
		callback(context, text);
}
