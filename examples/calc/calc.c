#include "calc.h"

#include <stdlib.h>

static long product(char **text)
{
	long value = strtol(*text, text, 10);

	while (**text == '*')
		value *= strtol(*text + 1, text, 10);
	return value;
}

long calc(const char *text)
{
	char *next = (char *)text;
	long value = product(&next);

	while (*next == '+' || *next == '-') {
		int sign = *next++ == '+' ? 1 : -1;

		value += sign * product(&next);
	}
	return value;
}
