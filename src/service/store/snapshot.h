/* Copies of the whole store. */
#pragma once

#include "store/db.h"

/*
 * Writes the store as of one moment into the empty file `path`, leaving out its free space. It
 * holds up no writer, and does not migrate, so that a new version can back up an old one's store.
 */
int snapshot_take(const char *data_dir, const char *path, struct error *err);

/*
 * Makes a snapshot, as the store in `dir`, fit to serve from: checks it, migrates it, and sees to
 * it that nothing starts that may have started since it was taken. It is then one file, on the
 * disk.
 */
int snapshot_prepare(const char *dir, int64_t *unfinished, struct error *err);
