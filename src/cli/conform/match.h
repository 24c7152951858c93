/* Comparing a run with what a case expects of it. */
#pragma once

#include "json/json.h"

/*
 * An object expects its own members, and ignores any others. In place of a text, {"$matches": an
 * extended regular expression} may stand, perhaps with "$max_bytes". Anything else must be equal.
 * Fails with the first difference.
 */
int match(const json_t *expected, const json_t *actual, struct error *err);
