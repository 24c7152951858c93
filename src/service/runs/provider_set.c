#include "runs/provider_set.h"

#include "base/spelling.h"
#include "base/text.h"

void provider_set_add(struct provider_set *set, struct provider *provider)
{
	*append(set->items, set->count) = provider;
}

int provider_set_find(const struct provider_set *set, const char *name, struct provider **provider,
		      struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for (size_t i = 0; i < set->count; i++) {
		*provider = set->items[i];
		if (streq((*provider)->name, name))
			return 0;
		list_add(&known, (*provider)->name);
	}
	*provider = NULL;
	hint = spelling_hint(name, &known);
	return error_set(err, ERR_UNKNOWN_PROVIDER, "there is no provider '%.64s' here; %s", name,
			 hint);
}

void provider_set_drain(const struct provider_set *set, int64_t deadline)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i]->drain)
			set->items[i]->drain(set->items[i], deadline);
}

void provider_set_release(struct provider_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		set->items[i]->destroy(set->items[i]);
	free(set->items);
	*set = (struct provider_set){ 0 };
}
