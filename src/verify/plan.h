/* Plans a verification as one flat job: the baseline's steps, and then each fix's. */
#pragma once

#include "job/plan.h"

/* plan_job(), for any request, whether or not it has fixes. Release `job` in any case. */
int verify_plan(const struct plan *plan, struct job *job, struct error *err);
