/* What the files on Node projects share. */
#pragma once

#include "init/draft.h"
#include "json/json.h"

struct package {
	char *dir; /* NULL at the top */
	json_t *manifest;
};

struct node_project {
	struct draft *draft;
	const char *manager;      /* npm, pnpm or yarn */
	const char *prelude;      /* lines that put it on the PATH */
	bool has_modules;         /* false if only the manager can find the dependencies */
	struct package *packages; /* the top's, then those of its workspaces */
	size_t package_count;
};

/* node_tasks.c: adds tasks for the scripts that build, check and test. */
void node_add_tasks(const struct node_project *project);

/* node_runners.c: how to make a test runner report each test. */

struct reporting {
	struct buf command; /* the whole command, changed so that it reports */
	const char *flags;  /* or add these to the original; NULL if that is not enough */
	const char *env;    /* and this variable, or NULL */
	const char *report;
};

#define auto_reporting auto_with(node_reporting_release)

bool node_is_runner(const struct shell_command *command);

/* False if `text` is not one command of a known runner, whose output is ours to choose. */
bool node_reporting(const char *text, struct reporting *reporting);

void node_reporting_release(struct reporting *reporting);
