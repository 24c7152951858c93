#include "provider/provider.h"

#include "base/clock.h"

int attempt_end_cancelled(struct attempt *attempt)
{
	return attempt_end(attempt, ENDING_CANCELLED, "cancelled", "the run was cancelled");
}

int64_t attempt_age(struct attempt *attempt, const char *key)
{
	if (!json_number_at(attempt->state, key))
		json_put_number(attempt->state, key, now_ms());
	return now_ms() - json_number_at(attempt->state, key);
}
