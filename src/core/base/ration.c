#include "base/ration.h"

#include "base/lock.h"
#include "base/text.h"

void rations_init(struct rations *rations, int64_t total)
{
	*rations = (struct rations){ PTHREAD_MUTEX_INITIALIZER, total };
}

static struct ration *ration_of(const struct rations *rations, const char *holder)
{
	for (size_t i = 0; i < rations->count; i++)
		if (streq(rations->items[i].holder, holder))
			return &rations->items[i];
	return NULL;
}

bool rations_take(struct rations *rations, const char *holder, int64_t amount)
{
	LOCK(&rations->lock);
	struct ration *own = ration_of(rations, holder);

	if ((own ? own->amount : 0) >= rations->left)
		return false;
	if (!own) {
		own = append(rations->items, rations->count);
		own->holder = xstrdup(holder);
	}
	own->amount += amount;
	rations->left -= amount;
	return true;
}

void rations_give_back(struct rations *rations, const char *holder, int64_t amount)
{
	LOCK(&rations->lock);
	struct ration *own = ration_of(rations, holder);

	if (!own)
		return;
	rations->left += amount;
	if ((own->amount -= amount) > 0)
		return;
	free(own->holder);
	*own = rations->items[--rations->count];
	if (rations->count == 0)
		free_pointer(&rations->items);
}
