#include "runs/retention.h"

#include <sys/param.h>

#include "runs/service.h"
#include "store/expiry.h"

/* Between batches, so that other work gets at the store. */
#define BATCH_PAUSE 10

int retention_enforce(void *context, const struct work *work, int64_t *wait_ms, struct error *err)
{
	const struct service *service = context;
	int64_t retention = service->config->policy.limits.retention;
	int more = store_expire(service->db, now_ms(), retention, err);

	(void)work;
	*wait_ms = more ? BATCH_PAUSE : MIN(MAX(retention, SECOND), HOUR);
	return more < 0 ? -1 : 0;
}
