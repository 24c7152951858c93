#include "store/sessions.h"

#include "base/clock.h"

#define MAX_SESSIONS 100 /* of one token */

int session_insert(struct db *db, const char *digest, const char *token_id, int64_t expires_ms,
		   struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };

	if (transaction_begin(&transaction, db, DURABLE, err) < 0 ||
	    db_run(db, "INSERT INTO sessions VALUES ($1, $2, $3)",
		   VALUES(TEXT(digest), TEXT(token_id), NUMBER(expires_ms)), err) < 0 ||
	    db_run(db,
		   "DELETE FROM sessions WHERE token_id = $1 AND digest NOT IN (SELECT digest FROM sessions"
		   " WHERE token_id = $1 AND expires_ms > $2 ORDER BY expires_ms DESC LIMIT $3)",
		   VALUES(TEXT(token_id), NUMBER(now_ms()), NUMBER(MAX_SESSIONS)), err) < 0)
		return -1;
	return transaction_commit(&transaction, err);
}

int session_find(struct db *db, const char *digest, char **token_id, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found =
		db_query(db, "SELECT token_id FROM sessions WHERE digest = $1 AND expires_ms > $2",
			 VALUES(TEXT(digest), NUMBER(now_ms())), &rows, err);

	if (found > 0)
		*token_id = rows_copy(&rows, 0);
	return found;
}

int session_delete(struct db *db, const char *digest, struct error *err)
{
	return db_write(db, "DELETE FROM sessions WHERE digest = $1", VALUES(TEXT(digest)), err);
}

int session_delete_all(struct db *db, struct error *err)
{
	return db_write(db, "DELETE FROM sessions", NULL, err);
}
