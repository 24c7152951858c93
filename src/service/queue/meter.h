/* Figures in Prometheus's text format. Safe to share between threads. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/buf.h"

#define METRIC_MAX_LABELS 3

/* Label values must come from a small, fixed set, and must not be confidential. */
struct metric {
	const char *name, *type, *help;
	const char *labels[METRIC_MAX_LABELS];
};

/* The values of a metric's labels, in order. LABELS(NULL) if it has none. */
#define LABELS(...) ((const char *const[METRIC_MAX_LABELS]){ __VA_ARGS__ })

struct meter {
	pthread_mutex_t lock;
	struct series *series;
	size_t count;
};

/* clang-format off */
#define METER_INIT { PTHREAD_MUTEX_INITIALIZER }
/* clang-format on */

/* For a counter or a gauge. Adding 0 makes the series appear, so that its first rise is seen. */
void meter_add(struct meter *meter, const struct metric *metric, const char *const *labels,
	       double amount);

/* For a histogram of durations. */
void meter_observe(struct meter *meter, const struct metric *metric, const char *const *labels,
		   double seconds);

void meter_write(struct meter *meter, struct buf *out);
void meter_release(struct meter *meter);
