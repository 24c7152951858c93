/* Finding a step's files to send back. This runs inside the jail, once the command is gone. */
#pragma once

#include "base/error.h"
#include "base/list.h"

#define COLLECT_MAX_FILES 4096

/*
 * Sends a MESSAGE_FILE for each regular file that a pattern matches, once, in order of pattern and
 * then of name. Patterns are those of glob(3), and a part that is `**` matches any number of
 * directories. Having to give up is the error "collect_incomplete".
 */
int collect_files(const struct list *patterns, int messages, struct error *err);
