#include "store/nodes.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/id.h"
#include "store/bus.h"

/* How soon to look again at a due row that someone else has locked. */
#define LOCKED_PAUSE 10

/* The server's clock, so that replicas' own need not agree on who is alive. */
#define SERVER_MS "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)"

/* What the node $1 may take. */
#define CLAIMABLE                                                                                  \
	"(pinned = 1 AND node = $1 OR pinned = 0"                                                  \
	" AND EXISTS (SELECT 1 FROM nodes WHERE id = $1 AND draining = 0))"

/* These writes are sent as queries, because db_run() would wait for any open transaction. */
int node_heartbeat(struct db *db, bool draining, struct error *err)
{
	return db_has_row(db,
			  "INSERT INTO nodes VALUES ($1, " SERVER_MS ", $2) ON CONFLICT (id)"
			  " DO UPDATE SET seen_ms = excluded.seen_ms, draining = $2",
			  VALUES(TEXT(db_node(db)), NUMBER(draining)), err);
}

int nodes_remove_silent(struct db *db, int64_t silence_ms, struct list *ids, struct error *err)
{
	return db_list(db, "DELETE FROM nodes WHERE seen_ms < " SERVER_MS " - $1 RETURNING id",
		       VALUES(NUMBER(silence_ms)), ids, err);
}

int node_leave(struct db *db, struct error *err)
{
	return db_has_row(db, "DELETE FROM nodes WHERE id = $1", VALUES(TEXT(db_node(db))), err);
}

int nodes_free_work(struct db *db, struct error *err)
{
	return db_has_row(
		db,
		"UPDATE work SET node = NULL, pinned = 0, leased = 0, woken = 0, generation = $2, due_ms = $1"
		" WHERE (subject, kind) IN (SELECT subject, kind FROM work WHERE node IS NOT NULL"
		" AND node NOT IN (SELECT id FROM nodes) FOR UPDATE SKIP LOCKED) RETURNING 1",
		VALUES(NUMBER(now_ms()), NUMBER(node_generation())), err);
}

/* A replica that was just killed still has a recent heartbeat, so connections are counted too. */
int nodes_count(struct db *db, int64_t *count, struct error *err)
{
	return db_number(
		db,
		"SELECT LEAST(COUNT(*), (SELECT COUNT(*) FROM pg_locks JOIN pg_database ON oid = database"
		" WHERE datname = current_database() AND locktype = 'advisory' AND classid = 0 AND objid = " BUS_LOCK
		"))"
		" FROM nodes WHERE seen_ms > " SERVER_MS " - $1",
		VALUES(NUMBER(NODE_SILENCE)), count, err);
}

int nodes_inspect(struct db *db, int64_t *syncs, int64_t *count, struct error *err)
{
	if (db_number(db, "SELECT current_setting('fsync') = 'on'", NULL, syncs, err) < 0 ||
	    db_number(db, "SELECT to_regclass('nodes') IS NOT NULL", NULL, count, err) < 0)
		return -1;
	return *count ? nodes_count(db, count, err) : 0;
}

static int find_next_due(struct db *db, int64_t now, int64_t *next_due, struct error *err)
{
	if (db_number(db, "SELECT COALESCE(MIN(due_ms), $2) FROM work WHERE " CLAIMABLE,
		      VALUES(TEXT(db_node(db)), NUMBER(now + DAY)), next_due, err) < 0)
		return -1;
	*next_due = MAX(*next_due, now + LOCKED_PAUSE);
	return 0;
}

int node_claim(struct db *db, const char *last_account, struct work *work, int64_t *next_due,
	       struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int64_t now = now_ms();
	int found;

	*next_due = now;
	work->generation = node_generation();
	found = db_query(
		db,
		"UPDATE work SET leased = 1, woken = 0, node = $1, generation = $4, due_ms = $5"
		" WHERE (subject, kind) = (SELECT subject, kind FROM work WHERE due_ms <= $2 AND " CLAIMABLE
		" ORDER BY account <= $3, account, due_ms LIMIT 1 FOR UPDATE SKIP LOCKED)"
		" RETURNING kind, subject, account, payload, failures",
		VALUES(TEXT(db_node(db)), NUMBER(now), TEXT(last_account), NUMBER(work->generation),
		       NUMBER(now + WORK_LEASE)),
		&rows, err);
	if (found <= 0)
		return found < 0 ? -1 : find_next_due(db, now, next_due, err);
	*work = (struct work){
		.kind = rows_copy(&rows, 0),
		.subject = rows_copy(&rows, 1),
		.account = rows_copy(&rows, 2),
		.payload = rows_copy(&rows, 3),
		.generation = work->generation,
		.failures = rows_number(&rows, 4),
	};
	return 1;
}

int node_drop_lease(struct db *db, int64_t generation, struct error *err)
{
	return db_has_row(
		db,
		"UPDATE work SET leased = 0, woken = 0, due_ms = $3, node = CASE WHEN pinned = 1 THEN node END"
		" WHERE node = $1 AND generation = $2 AND leased = 1",
		VALUES(TEXT(db_node(db)), NUMBER(generation), NUMBER(now_ms())), err);
}

int node_pin(struct db *db, const struct work *work, bool pinned, struct error *err)
{
	return db_run(
		db,
		"UPDATE work SET pinned = $4 WHERE subject = $1 AND kind = $2 AND generation = $3",
		VALUES(TEXT(work->subject), TEXT(work->kind), NUMBER(work->generation),
		       NUMBER(pinned)),
		err);
}

int64_t node_generation(void)
{
	auto_free char *digits = random_hex(7);

	return strtoll(digits, NULL, 16);
}
