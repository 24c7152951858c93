#include "base/fair_share.h"

#include "base/lock.h"
#include "base/text.h"

void fair_share_init(struct fair_share *share, int64_t total)
{
	*share = (struct fair_share){ PTHREAD_MUTEX_INITIALIZER, total };
}

static struct holding *holding_of(const struct fair_share *share, const char *holder)
{
	for (size_t i = 0; i < share->count; i++)
		if (streq(share->items[i].holder, holder))
			return &share->items[i];
	return NULL;
}

bool fair_share_take(struct fair_share *share, const char *holder, int64_t amount)
{
	LOCK(&share->lock);
	struct holding *own = holding_of(share, holder);

	if ((own ? own->amount : 0) >= share->left)
		return false;
	if (!own) {
		own = append(share->items, share->count);
		own->holder = xstrdup(holder);
	}
	own->amount += amount;
	share->left -= amount;
	return true;
}

void fair_share_give_back(struct fair_share *share, const char *holder, int64_t amount)
{
	LOCK(&share->lock);
	struct holding *own = holding_of(share, holder);

	if (!own)
		return;
	share->left += amount;
	if ((own->amount -= amount) > 0)
		return;
	free(own->holder);
	*own = share->items[--share->count];
	if (share->count == 0)
		free_pointer(&share->items);
}
