/* Providers that a runner carries out: one connection to it for each job. */
#pragma once

#include "config/config.h"
#include "providers/fleet.h"
#include "providers/provider.h"
#include "wire/order.h"

/* `name` is passed on to the runner. It, `fleet` and `host` must outlive the provider. */
struct provider *local_provider_new(const char *name, struct fleet *fleet,
				    const struct config *config, const struct provider_host *host);

/*
 * Given the stored state of a run of one of these, returns the name of the remote runner that has
 * its job, which the caller frees. NULL means the runner on this machine.
 */
char *local_runner_name(const char *provider_state);

/* Tells the runner, in `order`, where and how to fetch from a repository. */
int local_name_repo(const struct repo *repo, struct order *order, struct error *err);
