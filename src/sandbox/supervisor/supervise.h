/* A supervisor's whole life: one job, step by step. */
#pragma once

#include "supervisor/flags.h"

/* Returns the exit status. */
int supervise(const struct flags *flags);
