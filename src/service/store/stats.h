/* How much is going on, for metrics. Nothing here reads a finished run. */
#pragma once

#include "store/db.h"

struct store_stats {
	int64_t work_waiting, work_due, work_leased, work_failing;
	int64_t work_lag_ms; /* how long the row that is most overdue has been */
	int64_t workspaces;
	int64_t bytes, free_bytes;
};

int store_stats_load(struct db *db, struct store_stats *stats, struct error *err);

typedef void run_group_visitor(void *context, const char *provider, const char *state,
			       int64_t count, int64_t oldest_ms);

/* Visits each group of unfinished runs, with the store held. */
int store_stats_runs(struct db *db, run_group_visitor *visit, void *context, struct error *err);
