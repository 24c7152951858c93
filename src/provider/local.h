/* Providers that the runner process carries out: one connection to its socket for each job. */
#pragma once

#include "config/config.h"
#include "provider/provider.h"
#include "wire/order.h"

/* `name` is passed on to the runner. It and `host` must outlive the provider. */
struct provider *local_provider_new(const char *name, const char *socket_path,
				    const struct config *config, const struct provider_host *host);

/* Tells the runner, in `order`, where and how to fetch from a repository. */
int local_name_repo(const struct repo *repo, struct order *order, struct error *err);
