/* A place in a file, in the ways that compilers and test runners write one. */
#pragma once

#include <stdbool.h>

/* It borrows from a line. A path may have spaces, so only its end can be told from the text. */
struct place {
	const char *start;    /* the earliest that the path can begin */
	const char *path_end; /* the byte after it */
	const char *rest;     /* what follows the numbers */
	int line, column;     /* the column is 0 if none was named */
};

/*
 * Finds the first place in `text`: x.c:3, x.c:3:7, x.ts(3,7), X.java:[3,7], "x.py", line 3,
 * x.t line 3, x.sh: line 3 or x.sh: 3:.
 */
bool place_find(const char *text, struct place *place);

/*
 * Whether a line is only a place, or one with no more than the name of its function or exception.
 */
bool place_is_bare(const char *line);
