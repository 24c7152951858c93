#include "store/deliveries.h"

#include "base/clock.h"

int delivery_insert(struct db *db, const char *guid, const char *digest, struct error *err)
{
	return db_run(db, "INSERT INTO deliveries VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
		      VALUES(TEXT(guid), TEXT(digest), NUMBER(now_ms())), err);
}

int delivery_known(struct db *db, const char *guid, struct error *err)
{
	return db_has_row(db, "SELECT 1 FROM deliveries WHERE guid = $1", VALUES(TEXT(guid)), err);
}

int deliveries_swept(struct db *db, int64_t *ms, struct error *err)
{
	return db_number(
		db,
		"SELECT COALESCE((SELECT swept_ms FROM sweeps), (SELECT MIN(applied_ms) FROM migrations))",
		NULL, ms, err);
}

int deliveries_set_swept(struct db *db, int64_t ms, struct error *err)
{
	return db_run_lazily(
		       db,
		       "INSERT INTO sweeps VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET swept_ms = $1",
		       VALUES(NUMBER(ms)), err) < 0
		       ? -1
		       : 0;
}
