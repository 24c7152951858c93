/* The `e2b` provider: each job has a virtual machine to itself, in which the supervisor runs. */
#pragma once

#include "config/config.h"
#include "providers/fleet.h"
#include "providers/provider.h"

/* The largest archive of a commit or a directory. It is held in memory. */
#define E2B_MAX_SOURCE ((int64_t)256 << 20)

/* `config` and `host` must outlive it. Repositories need a runner; `fleet` may be NULL. */
struct provider *e2b_provider_new(const struct config *config, struct fleet *fleet,
				  const struct provider_host *host);
