/* Agents in the store. */
#pragma once

#include "store/db.h"

struct agent {
	char *id, *workspace, *owner;
	char *story; /* JSON with its state and transcript; see mcp/agent.c */
	bool cancelled;
};

#define auto_agent auto_with(agent_release)

int agent_insert(struct db *db, const struct agent *agent, struct error *err);

/* Returns 1, or 0 if there is none. */
int agent_load(struct db *db, const char *id, struct agent *agent, struct error *err);

int agent_set_story(struct db *db, const char *id, const char *story, struct error *err);
int agent_mark_cancelled(struct db *db, const char *id, struct error *err);
int agent_count_working(struct db *db, const char *workspace, int64_t *count, struct error *err);

void agent_release(struct agent *agent);
