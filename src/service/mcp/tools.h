/* What a model can call, whether through MCP or our own agent. catalogue.json describes each. */
#pragma once

#include "runs/service.h"

/* On whose behalf a tool acts. */
struct caller {
	struct service *service;
	const struct token *token;
	const char *workspace; /* if set, the only source there is, and no tool asks for one */
	const char *idempotency_key; /* for a run that the call starts; may be NULL */
	bool never_waits;            /* for a run to end */
};

/* [{"name", "description", "inputSchema", "annotations"}], for what the caller may do. */
json_t *tools_list(const struct caller *caller);

/*
 * May block. Fails with "unknown_tool"; any other error is the model's to read. *result is an
 * object of some tens of kilobytes at most.
 */
int tools_call(const struct caller *caller, const char *name, const json_t *arguments,
	       json_t **result, struct error *err);

/* A tool's error, in the form of a result. */
json_t *tools_failure(const struct error *err);
