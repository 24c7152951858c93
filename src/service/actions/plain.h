/* The `actions` provider: each job is one workflow run in its own repository. */
#pragma once

#include "config/config.h"
#include "providers/provider.h"

/* Both arguments must outlive the provider. */
struct provider *actions_provider_new(const struct config *config,
				      const struct provider_host *host);

/* Deletes branches that runs have left in `repo`, whichever service or CLI they belonged to. */
int actions_sweep(const struct repo *repo, struct error *err);

/* The rest is for runners that take several jobs; see live/live.h. */

/* Makes the attempt that of a job which a workflow run that is under way may take. */
void actions_join(struct provider_run *provider_run, int64_t run);

void actions_note_running(struct provider_run *provider_run);

/* Sets *minutes, unless the workflow run's job has yet to complete. */
int actions_bill(const struct repo *repo, int64_t run, int64_t *minutes, struct error *err);

int actions_cancel(const struct repo *repo, int64_t run, struct error *err);
