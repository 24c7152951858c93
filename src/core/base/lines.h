/* Text, a line at a time. */
#pragma once

#include "base/buf.h"
#include "base/list.h"

/* Adds each line without its newline, empty ones too. The last needs no newline. */
void lines_split(struct list *lines, const char *text);

/* The reverse: adds each line, and a newline. */
void lines_join(struct buf *text, const struct list *lines);

/* Takes one carriage return from the end of each line that has one. */
void lines_drop_returns(struct list *lines);

/* Reads a number of up to nine digits at *text, and moves past it. -1 if there is none. */
int take_number(const char **text);

/* Moves *text past `prefix`, if it starts that way. */
bool take_prefix(const char **text, const char *prefix);
