#include "providers/provider.h"

#include "base/clock.h"

int64_t attempt_age(struct attempt *attempt, const char *key)
{
	if (!json_number_at(attempt->state, key))
		json_put_number(attempt->state, key, now_ms());
	return now_ms() - json_number_at(attempt->state, key);
}
