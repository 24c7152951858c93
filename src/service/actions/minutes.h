/*
 * What runs cost in minutes of Actions. Every figure that is stored is decided here, and at any
 * moment it comes from one place:
 *
 *   - A run's own passes set it, until its workflow run becomes a warm runner.
 *   - From then on the warm runner's polls do, and its whole life is charged to that first run.
 *
 * So a job that an existing warm runner takes costs nothing itself.
 */
#pragma once

#include "actions/pass.h"

/* Changes the figure of the pass's run, if it is the pass's to change. */
void minutes_update_run(const struct actions_pass *pass);

/* Our own figure for a warm runner, for as long as GitHub's is not known. */
int64_t minutes_estimate(const struct warm_runner *runner, int64_t until_ms);

/* Stores the figure of a warm runner's first run. A `final` one is also counted in the metrics. */
int minutes_charge_runner(const struct actions *actions, const struct warm_runner *runner,
			  int64_t minutes, bool final, struct error *err);
