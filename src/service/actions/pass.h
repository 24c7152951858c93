/* One run on Actions, during one call of advance() or clean(). */
#pragma once

#include "actions/actions.h"
#include "actions/state.h"
#include "actions/workflow_run.h"
#include "store/warm_runners.h"

struct actions_pass {
	struct actions *actions;
	struct provider_run *run;
	struct actions_state state;

	/* What this pass has learned. Each is all zeros until then. */
	struct warm_runner runner; /* that the workflow run became, or that was offered the job */
	struct workflow_run workflow_run;
	int64_t billed_minutes; /* GitHub's figure for the workflow run's job */
};
