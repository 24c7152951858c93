/* A place in a file, in the ways that compilers and test runners write one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct place {
	const char *path; /* borrowed, and not terminated */
	size_t len;
	int line, column;
};

/* Reads x.c:3, x.c:3:7, x.ts(3,7) or X.java:[3,7] at *text, and moves past it. */
bool place_read(const char **text, struct place *place);

/*
 * The path from the top of the repository, for a step that ran in `dir`, which may be NULL. NULL if
 * it is elsewhere, or among installed packages. The caller frees it.
 */
char *place_in_repository(const struct place *place, const char *dir);

/* At most `max` bytes of plain UTF-8, and "failed" for nothing. The caller frees it. */
char *clip(const char *text, size_t max);
