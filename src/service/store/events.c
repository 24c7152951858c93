#include "store/events.h"

int events_append(struct db *db, const char *id, const struct buf *events, int64_t last,
		  struct error *err)
{
	struct event first;
	int added;

	if (event_decode(buf_text(events), events->len, &first, err) <= 0)
		abort();
	added = db_run_lazily(
		db,
		"INSERT INTO events SELECT $1, $2, $3"
		" WHERE (SELECT COALESCE(MAX(last), 0) FROM events WHERE run_id = $1) = $4",
		VALUES(TEXT(id), NUMBER(last), BYTES(events), NUMBER(first.number - 1)), err);
	if (added == 0)
		return error_retry(err, ERR_LEASE_LOST, 1, "%s has had other events meanwhile", id);
	return added < 0 ? -1 : 0;
}

/* The transaction makes this wait for that append, in case it is still being committed. */
int events_are_stored(struct db *db, const char *id, const struct buf *events, int64_t last,
		      struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	auto_rows struct rows rows = { 0 };

	if (transaction_begin(&transaction, db, LAZY, err) < 0)
		return -1;
	return db_query(db, "SELECT 1 FROM events WHERE run_id = $1 AND last = $2 AND body = $3",
			VALUES(TEXT(id), NUMBER(last), BYTES(events)), &rows, err);
}

int events_delete(struct db *db, const char *id, struct error *err)
{
	return db_write(db, "DELETE FROM events WHERE run_id = $1", VALUES(TEXT(id)), err);
}

int events_count(struct db *db, const char *id, int64_t *count, struct error *err)
{
	return db_number(db, "SELECT MAX(last) FROM events WHERE run_id = $1", VALUES(TEXT(id)),
			 count, err);
}

static int load_batch(struct event_cursor *cursor, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(
		cursor->db,
		"SELECT body FROM events WHERE run_id = $1 AND last > $2 ORDER BY last LIMIT 1",
		VALUES(TEXT(cursor->id), NUMBER(cursor->after)), &rows, err);

	event_cursor_release(cursor);
	if (found > 0)
		rows_bytes(&rows, 0, &cursor->batch);
	return found;
}

int event_cursor_next(struct event_cursor *cursor, struct event *event, struct error *err)
{
	do {
		int len, found = cursor->used < cursor->batch.len ? 1 : load_batch(cursor, err);

		if (found <= 0)
			return found;
		len = event_decode(buf_text(&cursor->batch) + cursor->used,
				   cursor->batch.len - cursor->used, event, err);
		if (len <= 0)
			return error_set(err, ERR_STORE_DAMAGED,
					 "the stored events of %s are damaged", cursor->id);
		cursor->used += (size_t)len;
	} while (event->number <= cursor->after);
	cursor->after = event->number;
	return 1;
}

void event_cursor_release(struct event_cursor *cursor)
{
	buf_release(&cursor->batch);
	cursor->used = 0;
}

int events_have_ended(struct db *db, const char *id, struct error *err)
{
	auto_cursor struct event_cursor cursor = { db, id };
	struct event last;
	int found;

	if (events_count(db, id, &cursor.after, err) < 0)
		return -1;
	cursor.after--;
	found = event_cursor_next(&cursor, &last, err);
	return found <= 0 ? found : last.kind == EVENT_JOB_ENDED;
}
