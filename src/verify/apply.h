/* The step that applies a fix, and what its outcome means. */
#pragma once

#include "job/fix.h"
#include "job/result.h"

#define STEP_APPLY "@apply"

/*
 * Gives the step its command, files and labels. Returns false for a fix that could apply to no
 * tree; the step then only fails.
 */
bool apply_fill_step(struct step *step, const struct fix *fix);

/* Adds the paths that the step's fix touches. */
void apply_list_paths(const struct step *step, struct list *paths);

/* Whether the step shows that its fix does not apply. If so, says why in our own words. */
bool apply_was_refused(const struct step *step, const struct outcome *outcome, struct error *why);
