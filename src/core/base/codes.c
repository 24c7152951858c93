#include "base/codes.h"

#include "base/text.h"

#define CODE(constant, name, ...) const struct code constant = { name };
#include "base/codes.def"
#undef CODE

struct code code_from_text(const char *name)
{
	return (struct code){ name };
}

bool code_is(const char *name, struct code code)
{
	return streq(name, code.name);
}
