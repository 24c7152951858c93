/* Reading a few values of a large JSON document, with SQLite's functions and no store. */
#pragma once

#include "base/error.h"

/*
 * Some twenty times faster than building the document's tree. `paths` are separated by spaces,
 * such as "action sender.login". *picked becomes a JSON object with those keys, in which true and
 * false are 1 and 0. Fails with "invalid_json".
 */
int pick_from_json(const char *document, const char *paths, char **picked, struct error *err);
