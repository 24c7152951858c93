/*
 * A small, bounded loop in which the operator's model works on one workspace, with the tools and
 * the scopes of the token that asked. Each turn or tool call is one step of a row in the work
 * table, so it survives a restart, and waiting for a run or an approval holds no thread.
 */
#pragma once

#include <stdatomic.h>

#include "runs/service.h"

struct agents {
	struct service *service;
	struct buf key;
	atomic_int asking; /* workers that are waiting for the model */
};

/* Reads the key, and registers the work. Call before service_start(). */
int agents_init(struct agents *agents, struct service *service, struct error *err);

/* `request` has a `prompt`, and perhaps `max_turns`. The caller frees *id. */
int agent_start(struct agents *agents, const struct token *token, const char *workspace,
		const json_t *request, char **id, struct error *err);

/* These two fail with "not_found" unless the token may see the workspace, and the agent is its. */
int agent_view(struct agents *agents, const struct token *token, const char *workspace,
	       const char *id, json_t **json, struct error *err);
int agent_cancel(struct agents *agents, const struct token *token, const char *workspace,
		 const char *id, struct error *err);

void agents_release(struct agents *agents);
