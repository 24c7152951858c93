/*
 * The codes in codes.def, as constants such as ERR_SYSTEM. They have a type of their own, so
 * that the compiler rejects a bare string or a misspelt name.
 */
#pragma once

#include <stdbool.h>

struct code {
	const char *name;
};

#define CODE(constant, ...) extern const struct code constant;
#include "base/codes.def"
#undef CODE

/*
 * Passes on, unchanged, a code that has arrived as text: from a supervisor, a plug-in, a remote
 * service, the store or another error. It need not be in the table. Borrows `name`.
 */
struct code code_from_text(const char *name);

/* Whether a code that is held as text, and may be NULL, is `code`. */
bool code_is(const char *name, struct code code);
