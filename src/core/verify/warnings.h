/* What a reader of a verdict should know about the files that its fix touches. */
#pragma once

#include "base/codes.h"
#include "base/list.h"

/* Adds "touches_tests" and "touches_config" as they apply, judging by the paths alone. */
void warnings_for_paths(const struct list *paths, struct list *warnings);

bool is_test_path(const char *path);

/* Whether a fix with these warnings touches what decides which tests there are. */
bool may_drop_tests(const struct list *warnings);
