#include "providers/provider.h"

#include "base/clock.h"

int64_t provider_run_age(struct provider_run *run, const char *key)
{
	if (!json_number_at(run->state, key))
		json_put_number(run->state, key, now_ms());
	return now_ms() - json_number_at(run->state, key);
}
