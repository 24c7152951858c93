/* A fix as an edit script: a git patch whose hunks locate.awk has yet to place in their files. */
#pragma once

#include "job/fix.h"

struct edit {
	struct list paths;   /* every file that it touches; a script names them by number, from 1 */
	struct list removed; /* those that it deletes, or renames away */
	bool adds;           /* it makes a file, if only by renaming one */
	struct list scripts; /* each applies to what the one before it left */
};

#define auto_edit auto_with(edit_release)

/* Fails if the fix could apply to no tree; the error says why. Release `edit` in any case. */
int edit_from_fix(const struct fix *fix, struct edit *edit, struct error *err);

void edit_release(struct edit *edit);
