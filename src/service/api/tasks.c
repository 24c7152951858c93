/* The tasks that a repository defines. */
#include "api/routes.h"
#include "runs/authorized.h"

int list_tasks(struct exchange *exchange, struct error *err)
{
	auto_free char *name = list_join(&exchange->params, "/");
	json_t *json;

	if (authorized_list_tasks(exchange->server->service, &exchange->token, name, &json, err) <
	    0)
		return -1;
	return reply_json(exchange, 200, json);
}
