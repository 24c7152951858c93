/* What a runner says of a failure: the whole text, its message, and its place. */
#pragma once

#include "reports/test_report.h"

/* Adds to a text that stays small. A trace may start or end with the cause, so both ends stay. */
void details_add(struct buf *details, const char *text, size_t len);
void details_add_line(struct buf *details, const char *line);

/* A copy of the first few lines of `text`, up to a stack trace; or NULL if there are none. */
char *message_from(const char *text);

/*
 * Unless the failure has a line, gives it the first PATH:LINE in `text` that is outside of Node's
 * modules and, if the failure has a file, in that file.
 */
void failure_find_place(struct failure *failure, const char *text);

/* The same, among the "at" lines of a JavaScript stack trace. */
void failure_find_frame(struct failure *failure, const char *trace);
