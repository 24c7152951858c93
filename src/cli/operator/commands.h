/* An operator's commands, which work on the store and the configuration and need no token. */
#pragma once

#include "cli/command.h"

int token_command(int argc, char **argv, struct error *err);
int web_command(int argc, char **argv, struct error *err);
int backup_command(int argc, char **argv, struct error *err);
int restore_command(int argc, char **argv, struct error *err);
int migrate_command(int argc, char **argv, struct error *err);
int config_command(int argc, char **argv, struct error *err);
int certify_command(int argc, char **argv, struct error *err);
