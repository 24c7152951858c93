/* What polling last saw of each list and pull request of a repository. The table is `sightings`. */
#pragma once

#include "store/db.h"

/* *seen stays NULL if there is none. The caller frees it. */
int poll_cursor_load(struct db *db, int64_t repo_id, const char *name, char **seen,
		     struct error *err);

/* A `seen` of NULL deletes the cursor. */
int poll_cursor_save(struct db *db, int64_t repo_id, const char *name, const char *seen,
		     struct error *err);

/* Records that the store has just been restored, so that polling obeys no earlier command twice. */
int poll_note_restore(struct db *db, struct error *err);

/* When that last happened; 0 if never, or too long ago to matter. */
int poll_restore_time(struct db *db, int64_t *ms, struct error *err);
