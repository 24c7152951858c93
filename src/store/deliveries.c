#include "store/deliveries.h"

#include <string.h>

#include "base/clock.h"

int delivery_insert(struct db *db, const char *guid, const char *digest, struct error *err)
{
	return db_run(db, "INSERT INTO deliveries VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
		      VALUES(TEXT(guid), TEXT(digest), NUMBER(now_ms())), err);
}

int delivery_pick(struct db *db, const char *document, const char *paths, char **picked,
		  struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(
		db,
		"SELECT json_group_object(value, json_extract($1, '$.' || value)) FROM json_each($2)"
		" WHERE json_type($1) = 'object'",
		VALUES(TEXT(document), TEXT(paths)), &rows, err);

	if (found < 0 && !strstr(err->message, "JSON"))
		return -1;
	if (found <= 0 || strcmp(rows_text(&rows, 0), "{}") == 0)
		return error_set(err, "invalid_json", "the payload is not a JSON object");
	*picked = rows_copy(&rows, 0);
	return 0;
}
