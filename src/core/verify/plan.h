/* The first stage of a verification: its sides become one flat job, the baseline's steps first. */
#pragma once

#include "job/plan.h"

/* plan_job(), for any request, whether or not it has fixes. Release `job` in any case. */
int verify_plan(const struct plan *plan, struct job *job, struct error *err);
