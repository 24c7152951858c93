#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

#define LONGEST 64

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) ||
	       (strchr("-_", a) && strchr("-_", b));
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
	size_t cost[LONGEST + 1][LONGEST + 1] = { 0 };

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			size_t best = i + j;

			if (i && j)
				best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
					     cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = least(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

char *spelling_hint(const char *typed, const struct list *known)
{
	size_t len = strlen(typed), best = len < 6 ? 2 : 3;
	const char *nearest = NULL;
	auto_free char *all = list_join(known, ", ");

	for (size_t i = 0; i < known->len; i++) {
		size_t distance = edit_distance(typed, known->items[i]);

		if (len >= 3 && strncmp(known->items[i], typed, len) == 0)
			distance = least(distance, 1);
		if (distance < best) {
			best = distance;
			nearest = known->items[i];
		}
	}
	if (nearest)
		return xasprintf("did you mean '%s'?", nearest);
	return known->len ? xasprintf("the choices are %s", all) : xstrdup("none is defined");
}
