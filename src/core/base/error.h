/*
 * The error idiom. A function that can fail takes a `struct error *` last, and returns -1 after
 * filling it in. Each caller may add what it was doing, with error_wrap().
 *
 * A message starts in lowercase, leads with the problem, and ends with the remedy if there is one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/codes.h"
#include "base/mem.h"

#define ERROR_CODE_SIZE 48

struct error {
	char code[ERROR_CODE_SIZE]; /* what API clients see as `code`; see codes.def */
	char message[1024];
	int64_t retry_ms; /* if not 0, the fault should pass: try again after at least this long */
};

/* These are expressions worth -1, as macros so that compilers and analyzers can see that. */
#define error_set(err, code, ...) (error_fill(err, code, 0, __VA_ARGS__), -1)
#define error_retry(err, code, ms, ...) (error_fill(err, code, ms, __VA_ARGS__), -1)
/* Adds ": " and the text of errno, which is preserved. The code is ERR_SYSTEM. */
#define error_sys(err, ...) (error_fill_errno(err, __VA_ARGS__), -1)
/* Puts the text and ": " before the message. */
#define error_wrap(err, ...) (error_prefix(err, __VA_ARGS__), -1)

bool error_is(const struct error *err, struct code code);

/* The arguments may point into `err` itself. */
void error_fill(struct error *err, struct code code, int64_t retry_ms, const char *format, ...)
	PRINTF(4, 5);
void error_fill_errno(struct error *err, const char *format, ...) PRINTF(2, 3);
void error_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);
