/* `ranproof-service docker`: the `docker` provider's process. It is not for people to run. */
#pragma once

#include "cli/command.h"

int docker_command(int argc, char **argv, struct error *err);
