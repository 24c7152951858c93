/* What a reader of a verdict should know about the files that its fix touches. */
#pragma once

#include "base/list.h"

/* Adds "touches_tests" and "touches_config", as they apply. It goes by names alone. */
void warnings_for_paths(const struct list *paths, struct list *warnings);
