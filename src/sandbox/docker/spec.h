/* Describes a locked-down container to Docker. A pure function. */
#pragma once

#include "supervisor/container.h"
#include "json/json.h"

/* Its value is the supervisor's scratch directory. */
#define SPEC_LABEL "ranproof.scratch"

/* The body for /containers/create. `image` is as Docker describes it; `runtime` may be NULL. */
json_t *spec_build(const struct container *container, const json_t *image, const char *runtime,
		   const char *scratch);
