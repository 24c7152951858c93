/* Copies of the whole store. */
#pragma once

#include "store/db.h"

/*
 * Writes the store as of one moment into the empty file `path`, leaving out its free space. It
 * holds up no writer, and does not migrate, so that a new version can back up an old one's store.
 */
int snapshot_take(const char *data_dir, const char *path, struct error *err);

/*
 * Prepares the snapshot in `dir` to be served from: checks it, migrates it, and makes sure that
 * nothing starts which may have started since it was taken. It is then one file, synced to disk.
 */
int snapshot_prepare(const char *dir, int64_t *unfinished, struct error *err);

/*
 * That last part alone, for a store that other tools have restored. *unfinished is the number of
 * runs that will end as lost.
 */
int snapshot_mark_restored(struct db *db, int64_t *unfinished, struct error *err);
