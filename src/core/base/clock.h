/* Time, in milliseconds. */
#pragma once

#include <stdint.h>

#define SECOND ((int64_t)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define TIMESTAMP_SIZE 32

/* The time since 1970, for times that are stored or shown. */
int64_t now_ms(void);

/* A clock that never jumps, for timeouts and durations. */
int64_t monotonic_ms(void);

/* Writes "2026-12-25T03:04:05.678Z", and returns `text`. */
char *format_timestamp(int64_t ms, char text[TIMESTAMP_SIZE]);

/* Reads the same form, to the second. Anything else, NULL included, is 0. */
int64_t parse_timestamp(const char *text);
