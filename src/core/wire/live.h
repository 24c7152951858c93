/* What the service and a warm runner on Actions agree on. See docs/internals/wire-format.md. */
#pragma once

#define LIVE_ROUTE "/runners"
#define LIVE_CREDENTIAL_BYTES ((size_t)32)

/* A request carries events up to the first that takes it past this size. */
#define LIVE_BATCH_BYTES ((size_t)1 << 20)

/* Orders. The first two are followed by a job's id. */
#define LIVE_RUN "run "
#define LIVE_CANCEL "cancel "
#define LIVE_LEAVE "leave"
