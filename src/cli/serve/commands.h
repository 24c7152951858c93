/* The daemons, which hold keys: the service, and the tunnel to a runner. */
#pragma once

#include "cli/command.h"

int serve_command(int argc, char **argv, struct error *err);
int tunnel_command(int argc, char **argv, struct error *err);
