/* A command's environment. Nothing in it comes from the supervisor's own. */
#pragma once

#include "supervisor/flags.h"
#include "wire/job.h"

/* Fills the empty list `env`: our defaults, then the flags', then the step's own. */
void environment_build(struct list *env, const struct flags *flags, const struct job *job,
		       const struct step *step);
