/* System call filters. Each lasts for good, is inherited, and needs no_new_privs to be set. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* For commands: takes away what no build needs, and every call newer than this filter. */
int seccomp_confine(struct error *err);

/* Kills the process for any call but these. */
int seccomp_allow_only(const uint32_t *calls, size_t count, struct error *err);

/* For a parser: kills the process for anything but using memory and its open descriptors. */
int seccomp_confine_parser(struct error *err);
