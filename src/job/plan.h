/* Turns a request into a job. Pure: the same input always gives the same job. */
#pragma once

#include "job/policy.h"
#include "job/project.h"
#include "job/request.h"
#include "wire/job.h"

/* The names of set-up steps. No task can have them. */
#define STEP_CHECKOUT "@checkout"
#define STEP_TOOLS "@tools"

struct plan {
	const char *id;
	const struct request *request; /* already checked */
	const struct project *project;
	const struct policy *policy;
	const char *commit,
		*clone_url; /* NULL if the provider supplies the files, or there are none */
	bool tool_cache;    /* without one, the machine's own toolchains stand in for `tools` */
};

/* Release `job` in any case. */
int plan_job(const struct plan *plan, struct job *job, struct error *err);
