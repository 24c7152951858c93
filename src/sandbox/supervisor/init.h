/*
 * Process 1 of a jail. It builds the file system, reaps orphans, kills every process when the
 * command ends, and then opens the files to collect. It stays outside the cgroup, so that the
 * command's limits cannot kill it.
 */
#pragma once

#include "supervisor/inside.h"

_Noreturn void init_main(struct inside *inside);
