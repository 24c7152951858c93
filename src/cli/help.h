/* What the command line says about itself. */
#pragma once

#include <stdio.h>

#include "base/error.h"

void help_overview(FILE *out);

/* Fails, suggesting a near miss, if there is no such command. With a NULL `out`, that is all. */
int help_command(const char *name, FILE *out, struct error *err);
