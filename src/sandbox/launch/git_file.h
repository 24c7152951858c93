/* Reading git's small files from a directory that is not trusted, without running git. */
#pragma once

#include "base/buf.h"
#include "base/list.h"

/* Adds the text of DIR/NAME to `text`. False unless it is a regular file, of 1 MiB at most. */
bool git_file_read(const char *dir, const char *name, struct buf *text);

/* The same text without its last line end, or NULL. The caller frees it. */
char *git_file_line(const char *dir, const char *name);

/*
 * Adds each value of `key` in a configuration file's `text`, in order. `section` is a name such as
 * "core", or ends with a space to take all its subsections. Includes are not followed.
 */
void git_config_values(const char *text, const char *section, const char *key, struct list *values);
