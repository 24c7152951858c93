#include "store/sightings.h"

int sighting_load(struct db *db, int64_t repo_id, const char *name, char **seen, struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, "SELECT seen FROM sightings WHERE repo_id = $1 AND name = $2",
			     VALUES(NUMBER(repo_id), TEXT(name)), &rows, err);

	if (found > 0)
		*seen = rows_copy(&rows, 0);
	return found < 0 ? -1 : 0;
}

int sighting_save(struct db *db, int64_t repo_id, const char *name, const char *seen,
		  struct error *err)
{
	int changed = seen ? db_run(db,
				    "INSERT INTO sightings VALUES ($1, $2, $3)"
				    " ON CONFLICT (repo_id, name) DO UPDATE SET seen = $3",
				    VALUES(NUMBER(repo_id), TEXT(name), TEXT(seen)), err)
			   : db_run(db, "DELETE FROM sightings WHERE repo_id = $1 AND name = $2",
				    VALUES(NUMBER(repo_id), TEXT(name)), err);

	return changed < 0 ? -1 : 0;
}
