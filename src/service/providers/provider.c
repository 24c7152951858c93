#include "providers/provider.h"

#define NEEDS_CLEANING "needs_cleaning"

void provider_run_require_cleaning(struct provider_run *run)
{
	json_put(run->state, NEEDS_CLEANING, json_true());
}

bool provider_run_needs_cleaning(const struct provider_run *run)
{
	return run->begun || json_flag_at(run->state, NEEDS_CLEANING);
}
