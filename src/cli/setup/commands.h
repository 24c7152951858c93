/* The commands that prepare a GitHub App and a repository. */
#pragma once

#include "cli/command.h"

int setup_command(int argc, char **argv, struct error *err);
int init_command(int argc, char **argv, struct error *err);
