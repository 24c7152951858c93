/* What is left of a test's name without the parts that may differ from run to run. */
#pragma once

#include "base/buf.h"

/*
 * Adds the name with a "*" for each number, id or temporary directory. Returns whether one of them
 * looks like chance, as an address or a time does, rather than like a parameter such as "3".
 */
bool shape_of_name(const char *name, struct buf *shape);
