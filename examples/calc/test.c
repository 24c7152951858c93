#include <stdio.h>
#include <stdlib.h>

#include "calc.h"

static int check(const char *text, long expected)
{
	long actual = calc(text);

	if (actual == expected)
		printf("ok: %s = %ld\n", text, actual);
	else
		fprintf(stderr, "FAIL: %s gave %ld, not %ld\n", text, actual, expected);
	return actual != expected;
}

/* With an expression and its value, checks only that. */
int main(int argc, char **argv)
{
	if (argc == 3)
		return check(argv[1], strtol(argv[2], NULL, 10));

	int failures = check("1+2", 3);

	failures += check("7-2-1", 4);
	failures += check("2+3*4", 14);
	return failures > 0;
}
