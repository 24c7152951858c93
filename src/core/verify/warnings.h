/* What a reader of a verdict should know about the files that its fix touches. */
#pragma once

#include "base/list.h"

#define WARNING_TOUCHES_TESTS "touches_tests"
#define WARNING_TOUCHES_CONFIG "touches_config"
#define WARNING_TASK_CHANGED_FILES "task_changed_files"

/* Adds the first two, as they apply. It goes by names alone. */
void warnings_for_paths(const struct list *paths, struct list *warnings);

bool is_test_path(const char *path);

/* Whether a fix with these warnings touches what decides which tests there are. */
bool may_drop_tests(const struct list *warnings);
