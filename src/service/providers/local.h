/* Providers that a runner carries out: one connection to it for each job. */
#pragma once

#include "config/config.h"
#include "providers/fleet.h"
#include "providers/provider.h"
#include "wire/order.h"

/* In the state of a run that has begun on another machine: the name of its runner. */
#define LOCAL_RUNNER "runner"

/* `name` is passed on to the runner. It, `fleet` and `host` must outlive the provider. */
struct provider *local_provider_new(const char *name, struct fleet *fleet,
				    const struct config *config, const struct provider_host *host);

/* Tells the runner, in `order`, where and how to fetch from a repository. */
int local_name_repo(const struct repo *repo, struct order *order, struct error *err);
