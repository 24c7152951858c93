#include "store/rates.h"

#include "base/clock.h"

int rate_blocked_until(struct db *db, int64_t installation, int64_t *until, struct error *err)
{
	return db_number(db, "SELECT until_ms FROM github_blocks WHERE installation = $1",
			 VALUES(NUMBER(installation)), until, err);
}

int rate_block(struct db *db, int64_t installation, int64_t until, struct error *err)
{
	return db_run(db,
		      "INSERT INTO github_blocks VALUES ($1, $2) ON CONFLICT (installation)"
		      " DO UPDATE SET until_ms = $2 WHERE github_blocks.until_ms < $2",
		      VALUES(NUMBER(installation), NUMBER(until)), err);
}

int rate_nth_write(struct db *db, int64_t installation, int64_t nth, int64_t *made,
		   struct error *err)
{
	return db_number(
		db,
		"SELECT made_ms FROM github_writes WHERE installation = $1 ORDER BY made_ms DESC LIMIT 1 OFFSET $2",
		VALUES(NUMBER(installation), NUMBER(nth - 1)), made, err);
}

int rate_spend(struct db *db, int64_t installation, int64_t now, int64_t per_minute,
	       int64_t per_hour, struct error *err)
{
	auto_transaction struct transaction transaction = { 0 };
	int spent;

	if (transaction_begin(&transaction, db, LAZY, err) < 0 ||
	    db_run(db, "DELETE FROM github_writes WHERE installation = $1 AND made_ms <= $2",
		   VALUES(NUMBER(installation), NUMBER(now - HOUR)), err) < 0 ||
	    (spent = db_run(
		     db,
		     "INSERT INTO github_writes SELECT $1, $2 WHERE (SELECT COUNT(*) < $5"
		     " AND COUNT(*) FILTER (WHERE made_ms > $3) < $4 FROM github_writes WHERE installation = $1)",
		     VALUES(NUMBER(installation), NUMBER(now), NUMBER(now - MINUTE),
			    NUMBER(per_minute), NUMBER(per_hour)),
		     err)) < 0)
		return -1;
	return transaction_commit(&transaction, err) < 0 ? -1 : spent;
}
