/*
 * The `actions` provider, with runners that call the service: they send events as they happen, and
 * then wait for more jobs. It wraps the plain provider, and leaves to that whatever they do not
 * deliver. All that must outlast a restart is in the store. See docs/reference/live.md.
 *
 * Besides those in provider/actions_parts.h, an attempt's state has these members:
 *
 *   chosen     a warm runner has been looked for, which is done once
 *   kind       what a runner must have been set up for; absent if the job may not share one
 *   live       the runner has called, and the log has not been needed
 *   polled_ms  when GitHub was last asked about the runner
 *   cancel_ms  when the runner was told to cancel
 */
#pragma once

#include "github/oidc.h"
#include "providers/event_sink.h"
#include "store/warm_runners.h"
#include "store/work.h"

#define WARM_RUNNER_WORK "runner"

/* How long a runner gets to cancel a job, before its workflow run is cancelled. */
#define CANCEL_PATIENCE (10 * SECOND)

/* Streams of events whose checking is under way. Any other is read again from the store. */
#define LIVE_STREAMS 64

struct actions {
	struct provider provider;
	struct provider *plain;
	const struct config *config;
	const struct provider_host *host;
	struct github *github;
	struct db *db;
	struct oidc oidc;

	pthread_mutex_t lock; /* guards the streams */
	struct warm_events *streams[LIVE_STREAMS];
	size_t next_stream;
};

/* Borrows its arguments. Its provider's destroy() frees it. */
struct actions *actions_new(const struct config *config, const struct provider_host *host,
			    struct github *github, struct db *db);

/* warm_runner_move(), and then tells the runner. */
int warm_move(const struct actions *actions, struct warm_runner *runner,
	      enum warm_runner_phase phase, struct error *err);
