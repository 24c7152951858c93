/* Process 2 of a jail. It gives up all privilege, waits for the step, and becomes its command. */
#pragma once

#include "supervisor/inside.h"

_Noreturn void command_main(const struct inside *inside);
