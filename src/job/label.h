/* What a planner notes on a step, so that a stored job and its events are all a result needs. */
#pragma once

#include "wire/job.h"

#define LABEL_REPORT "report" /* the files that the step collects are test reports */

/* On the steps of a verification. */
#define LABEL_TASK "task"       /* the name that callers see, which other steps share */
#define LABEL_FIX "fix"         /* the fix's id; the baseline's steps have none */
#define LABEL_ATTEMPT "attempt" /* from 1 */
#define LABEL_WARNING "warning" /* these three are on the step that applies a fix */
#define LABEL_REMOVED "removed" /* a file that it deletes, or renames away */
#define LABEL_REFUSAL "refusal" /* a code, a space and a message: why it cannot apply anywhere */

void label_add(struct step *step, const char *key, const char *value);

/* The first value of that key, or NULL. */
const char *label_of(const struct step *step, const char *key);

/* Adds every value of that key. */
void label_list(const struct step *step, const char *key, struct list *values);

/* The name that callers see. */
const char *step_title(const struct step *step);

bool is_verification(const struct job *job);
