/* The linters of a Python project. */
#pragma once

#include "init/draft.h"

#define PYTHON_ACTIVATE ". \"$HOME/venv/bin/activate\""

/* Adds a task for each linter that the project uses, and to `packages` what pip must install. */
void python_add_linters(struct draft *draft, struct list *packages);
