#include "preview/shares.h"

#include "base/lock.h"
#include "base/text.h"

int shares_take(struct shares *shares, const char *run, struct error *err)
{
	LOCK(&shares->lock);
	size_t own = 0;

	for (size_t i = 0; i < shares->count; i++)
		own += streq(shares->holders[i], run);
	if (own >= MAX_VISITS - shares->count)
		return error_set(err, "preview_busy",
				 "this preview has too many connections open; try again shortly");
	shares->holders[shares->count++] = run;
	return 0;
}

void shares_give_back(struct shares *shares, const char *run)
{
	LOCK(&shares->lock);

	for (size_t i = 0; i < shares->count; i++) {
		if (shares->holders[i] == run) {
			shares->holders[i] = shares->holders[--shares->count];
			return;
		}
	}
}
