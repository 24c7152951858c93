#include "store/secrets.h"

#include "base/id.h"

#define SECRET_BYTES 32

static int load(struct db *db, const char *name, char **secret, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, "SELECT secret FROM secrets WHERE name = $1", VALUES(TEXT(name)),
			     &rows, err);

	if (found > 0)
		*secret = rows_copy(&rows, 0);
	return found;
}

int secret_get(struct db *db, const char *name, char **secret, struct error *err)
{
	int found;

	while ((found = load(db, name, secret, err)) == 0) {
		auto_free char *fresh = random_hex(SECRET_BYTES);

		if (db_run(db, "INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO NOTHING",
			   VALUES(TEXT(name), TEXT(fresh)), err) < 0)
			return -1;
	}
	return found < 0 ? -1 : 0;
}

int secret_delete(struct db *db, const char *name, struct error *err)
{
	return db_write(db, "DELETE FROM secrets WHERE name = $1", VALUES(TEXT(name)), err);
}
