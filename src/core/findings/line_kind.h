/* What one line of output is, by the words that tools use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum line_kind {
	LINE_PLAIN,
	LINE_BLANK,       /* or only a rule */
	LINE_DIRECTORY,   /* says where a tool runs */
	LINE_PASSED,      /* starts the part of a test that did not fail */
	LINE_FAILED_TEST, /* starts the part of one that did */
	LINE_LOG,         /* starts what a runner passes on from a test's console */
	LINE_SUMMARY,     /* counts failures, or passes one on, as "make: *** Error 1" does */
	LINE_TRACEBACK,   /* starts a trace that ends with its exception */
	LINE_FRAME,
	LINE_SOURCE,    /* quotes source, or points into it */
	LINE_EXCEPTION, /* or a panic, a crash, a failed assertion or a linker's error */
	LINE_ERROR,
	LINE_WARNING,
	LINE_MENTION, /* only has a word such as "failed" */
};

enum line_kind line_kind(const char *line);

/* Whether all of `text` fits `pattern`, which has "*" for any text and "%" for any number. */
bool line_fits(const char *text, const char *pattern);

/* The same for any of `patterns`, which end with NULL. */
bool line_fits_any(const char *text, const char *const *patterns);

#define FITS(text, ...) line_fits_any(text, (const char *const[]){ __VA_ARGS__, NULL })

/* A hash of the first line of `text` that ignores spaces, numbers and temporary files' names. */
uint64_t line_shape(const char *text);

const char *skip_blanks(const char *text);
