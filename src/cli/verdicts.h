/* A verification's verdicts at the command line. */
#pragma once

#include "verify/verdict.h"

/* A row for each, and under a bad one, why. */
void verdicts_print(const struct verdicts *verdicts);

/* The exit status: that of the worst. */
int verdicts_status(const struct verdicts *verdicts);
