/* The tasks that a repository defines. */
#include "api/offload.h"
#include "api/routes.h"
#include "runs/authorized.h"

static int fetch_tasks(const struct exchange *exchange, json_t **reply, struct error *err)
{
	auto_free char *name = list_join(&exchange->params, "/");

	return authorized_list_tasks(exchange->server->service, &exchange->token, name, reply, err);
}

int list_tasks(struct exchange *exchange, struct error *err)
{
	return offload_start(exchange, fetch_tasks, err);
}
