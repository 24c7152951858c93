/* What polling last saw of a repository, by name. */
#pragma once

#include "store/db.h"

/* *seen stays NULL if there is none. The caller frees it. */
int poll_cursor_load(struct db *db, int64_t repo_id, const char *name, char **seen,
		     struct error *err);

/* NULL forgets it. */
int poll_cursor_save(struct db *db, int64_t repo_id, const char *name, const char *seen,
		     struct error *err);

/* When the store was restored from a backup, which may have missed commands being obeyed. */
int poll_note_restore(struct db *db, struct error *err);

/* 0 if it was not, or too long ago to matter. */
int poll_restore_time(struct db *db, int64_t *ms, struct error *err);
