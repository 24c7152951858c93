/* Shows a verification at the command line, as a table. */
#pragma once

#include "job/json.h"

void verdicts_print(const json_t *run);

/* The exit status that stands for a finished verification. */
int verdicts_status(const json_t *run);
