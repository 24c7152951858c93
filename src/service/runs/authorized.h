/* What the API and MCP do on behalf of a token. Each first checks that the token may. */
#pragma once

#include "runs/service.h"

/* run_submit() for the body of POST /v1/runs. `key` is an idempotency key, or NULL. */
int authorized_submit(struct service *service, const struct token *token, const json_t *json,
		      const char *key, struct run *run, struct error *err);

int authorized_cancel(struct service *service, const struct token *token, const char *id,
		      struct error *err);

/* The tasks of the repository `name`. It waits for GitHub. */
int authorized_list_tasks(struct service *service, const struct token *token, const char *name,
			  json_t **json, struct error *err);
