/* The `actions` provider: each job is one workflow run in its own repository. */
#pragma once

#include "config/config.h"
#include "provider/provider.h"

/* Both arguments must outlive the provider. */
struct provider *actions_provider_new(const struct config *config,
				      const struct provider_host *host);

/* Deletes branches that runs have left in `repo`, whichever service or CLI they belonged to. */
int actions_sweep(const struct repo *repo, struct error *err);
