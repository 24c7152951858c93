/* The providers that a service offers, by name. */
#pragma once

#include "providers/provider.h"

/* All zeros is an empty one. */
struct provider_set {
	struct provider **items;
	size_t count;
};

/* Takes over the provider. */
void provider_set_add(struct provider_set *set, struct provider *provider);

/* Fails with "unknown_provider", and then sets *provider to NULL. */
int provider_set_find(const struct provider_set *set, const char *name, struct provider **provider,
		      struct error *err);

/*
 * Has each start no more jobs, and gives those that a restart would lose until `deadline` to end.
 */
void provider_set_drain(const struct provider_set *set, int64_t deadline);

void provider_set_release(struct provider_set *set);
