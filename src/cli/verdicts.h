/* A verification's verdicts at the command line. */
#pragma once

#include "verify/verdict.h"

/* Prints a row for each verdict, and the reason under a bad one. */
void verdicts_print(const struct verdicts *verdicts);

/* The exit status for the worst of them. */
int verdicts_status(const struct verdicts *verdicts);
