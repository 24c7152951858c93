#include "store/poll_cursors.h"

#include "base/clock.h"
#include "base/units.h"

int poll_cursor_load(struct db *db, int64_t repo_id, const char *name, char **seen,
		     struct error *err)
{
	auto_rows struct rows rows = { 0 };
	int found = db_query(db, "SELECT seen FROM sightings WHERE repo_id = $1 AND name = $2",
			     VALUES(NUMBER(repo_id), TEXT(name)), &rows, err);

	if (found > 0)
		*seen = rows_copy(&rows, 0);
	return found < 0 ? -1 : 0;
}

int poll_cursor_save(struct db *db, int64_t repo_id, const char *name, const char *seen,
		     struct error *err)
{
	int changed =
		seen ? db_run(db,
			      "INSERT INTO sightings (repo_id, name, seen) VALUES ($1, $2, $3)"
			      " ON CONFLICT (repo_id, name) DO UPDATE SET seen = $3",
			      VALUES(NUMBER(repo_id), TEXT(name), TEXT(seen)), err)
		     : db_run(db, "DELETE FROM sightings WHERE repo_id = $1 AND name = $2",
			      VALUES(NUMBER(repo_id), TEXT(name)), err);

	return changed < 0 ? -1 : 0;
}

/* This cursor belongs to no repository, so it has the id 0. Deleting it first resets its age. */
int poll_note_restore(struct db *db, struct error *err)
{
	if (poll_cursor_save(db, 0, "restored", NULL, err) < 0)
		return -1;
	return poll_cursor_save(db, 0, "restored", number_text(now_ms()).text, err);
}

int poll_restore_time(struct db *db, int64_t *ms, struct error *err)
{
	return db_number(
		db,
		"SELECT MAX(CAST(seen AS BIGINT)) FROM sightings WHERE repo_id = 0 AND name = 'restored'",
		NULL, ms, err);
}
