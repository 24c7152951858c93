#include "reports/mocha.h"

#include <string.h>

#include "base/mem.h"

const char *mocha_find_stand_in(const char *name)
{
	static const char *const titles[] = {
		"\"before all\" hook",
		"\"before each\" hook",
		"\"after all\" hook",
		"\"after each\" hook",
		"Uncaught error outside test suite",
	};

	for (size_t i = 0; i < COUNT(titles); i++) {
		const char *title = strstr(name, titles[i]);

		if (title && (title == name || title[-1] == ' '))
			return title;
	}
	return NULL;
}
