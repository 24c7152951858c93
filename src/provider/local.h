/* Providers that the runner process carries out: one connection to its socket for each job. */
#pragma once

#include "config/config.h"
#include "provider/provider.h"

/* `name` is passed on to the runner. It and `host` must outlive the provider. */
struct provider *local_provider_new(const char *name, const char *socket_path,
				    const struct config *config, const struct provider_host *host);
