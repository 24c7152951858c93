/*
 * A sandbox gets a copy of everything in the project's directory, so some directories are refused.
 */
#pragma once

#include "config/config.h"

/* Fails for "/", and for a directory that is or holds the user's home. */
int check_project_dir(const char *dir, struct error *err);

/* Fails if the directory holds a key that the configuration names. */
int check_holds_no_key(const char *dir, const struct config *config, struct error *err);
