#include "store/deliveries.h"

#include <string.h>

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

static char *as_array(const char *paths)
{
	auto_list struct list each = { 0 };
	auto_free char *joined = NULL;

	list_split(&each, paths, " ");
	joined = list_join(&each, "\",\"");
	return xasprintf("[\"%s\"]", joined);
}

int delivery_pick(struct db *db, const char *document, const char *paths, char **picked,
		  struct error *err)
{
	auto_free char *array = as_array(paths);
	auto_rows struct rows rows = { 0 };
	int found = db_query(
		db,
		"SELECT json_group_object(value, json_extract($1, '$.' || value)) FROM json_each($2)"
		" WHERE json_type($1) = 'object'",
		VALUES(TEXT(document), TEXT(array)), &rows, err);

	if (found < 0 && !strstr(err->message, "JSON"))
		return -1;
	if (found <= 0 || strcmp(rows_text(&rows, 0), "{}") == 0)
		return error_set(err, "invalid_json", "the payload is not a JSON object");
	*picked = rows_copy(&rows, 0);
	return 0;
}
