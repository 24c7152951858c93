/* Suggestions for a misspelt name. */
#pragma once

#include "base/list.h"

/*
 * The end of a message about the unknown name `typed`: "did you mean 'x'?" if one of `known` is
 * close, else a list of them. The caller frees it.
 */
char *spelling_hint(const char *typed, const struct list *known);
