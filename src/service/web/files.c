#include "web/files.h"

#include "base/mem.h"
#include "base/text.h"

#define FILE_OF_PAGE(symbol, name, type) extern const char(symbol)[];
#include "files.inc"
#undef FILE_OF_PAGE

static const struct web_file files[] = {
#define FILE_OF_PAGE(symbol, name, type) { name, type "; charset=utf-8", symbol },
#include "files.inc"
};

const struct web_file *web_file_find(const char *name)
{
	for (size_t i = 0; i < COUNT(files); i++)
		if (streq(files[i].name, name))
			return &files[i];
	return NULL;
}
