/* What the parts of `ranproof doctor` share. */
#pragma once

#include "cli/invocation.h"

enum health {
	HEALTH_GOOD,
	HEALTH_GAP, /* it works, with less */
	HEALTH_BAD,
};

struct examination {
	struct invocation invocation; /* its request names the repository, if any */
	int problems;
};

void finding(struct examination *examination, enum health health, const char *format, ...)
	PRINTF(3, 4);

/* Each prints a heading and its findings. */
void examine_sandbox(struct examination *examination, const struct config *config);
void examine_github(struct examination *examination);
