/* Reads from a fix's own lines whether it takes tests away, for when no report can tell. */
#pragma once

#include "verify/edit.h"

/* Whether it deletes or skips more tests than it adds, as the common frameworks write them. */
bool edit_drops_tests(const struct edit *edit);
