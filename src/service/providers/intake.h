/* Checks a stream of events as it arrives, and stores only what makes sense for the job. */
#pragma once

#include <stdatomic.h>

#include "job/result.h"
#include "providers/provider.h"
#include "verify/observer.h"

struct intake {
	const struct provider_host *host;
	struct event_reader reader;
	struct result result;
	struct observer observer;
	int64_t received; /* bytes */
	int64_t stored;   /* the last event that the store has; a stream read again skips to here */

	/* Optional: whether we have cancelled the job, where nobody else has the right to. */
	const atomic_bool *cancelled;

	struct buf batch, ending; /* not yet stored */
	int64_t batch_last;
};

#define auto_intake auto_with(intake_release)

/* Fails with "bad_events" if no sound stream of the job's has that many bytes. */
int intake_check_size(const struct job *job, int64_t received, struct error *err);

void intake_init(struct intake *intake, const struct provider_host *host, const struct job *job,
		 int64_t stored);

/* Fails with "bad_events" or "runner_lost". The events before the bad one can still be stored. */
int intake_add(struct intake *intake, const void *data, size_t len, struct error *err);

/* Stores what has arrived, except for the events that end the last step and the job. */
int intake_store(struct intake *intake, struct error *err);

/* Stores those too. They can make a run a pass, so call this only for a stream that is sound. */
int intake_store_ending(struct intake *intake, struct error *err);

void intake_release(struct intake *intake);
