/* `ranproof tasks`, which shells also call to complete --task. */
#pragma once

#include "base/error.h"

int tasks_command(int argc, char **argv, struct error *err);
