/* What the command line says about itself. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "cli/topics.h"

void help_overview(FILE *out);
void help_topic(const struct topic *topic, FILE *out);

/* Finds a command, or an action of `parent`. Fails with a near miss if `word` is none, or NULL. */
int help_find(const struct topic *parent, const char *word, const struct topic **topic,
	      struct error *err);
