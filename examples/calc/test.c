#include <stdio.h>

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

int main(void)
{
	int failures = check("1+2", 3);

	failures += check("7-2-1", 4);
	failures += check("2+3*4", 14);
	return failures > 0;
}
