/* Reads from a fix's own lines whether it takes tests away, for when no report can tell. */
#pragma once

#include "verify/edit.h"

/* Whether it removes more lines that start a test, in the common frameworks, than it adds. */
bool edit_drops_tests(const struct edit *edit);
