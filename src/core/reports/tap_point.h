/* One result of TAP: its "ok" or "not ok" line, and the diagnostics that follow it. */
#pragma once

#include "reports/test_report.h"

/* The keys that runners put in a result's block of YAML, of those that we use. */
enum tap_key {
	TAP_ERROR,
	TAP_MESSAGE,
	TAP_DETAILS,
	TAP_DIFF,
	TAP_EXPECTED,
	TAP_ACTUAL,
	TAP_AT,
	TAP_LOCATION,
	TAP_STACK,
	TAP_NAME,
	TAP_TYPE,
	TAP_FAILURE_TYPE,
	TAP_EXIT_CODE,
	TAP_KEY_COUNT,
};

struct tap_point {
	enum test_status status;
	int number;  /* or -1 */
	bool dashed; /* "- " came before the description */
	struct buf description;
	struct buf details; /* all of the diagnostics, if it failed */
	struct buf values[TAP_KEY_COUNT];
	size_t key_indent; /* of the YAML's keys; 0 if there is no YAML */
	int key;           /* whose value is being read, or -1 */
};

/* Whether `text`, which has no indentation, is the line of a result. */
bool tap_is_point(const char *text);

/* Starts `point` anew from the first `len` bytes of such a line. */
void tap_point_parse(struct tap_point *point, const char *text, size_t len);

/* Adds a description to `name`, without its escapes, and returns whether it says SKIP or TODO. */
bool tap_read_description(const char *text, size_t len, struct buf *name);

/* Takes a line from between "---" and "...". Runners write YAML too loosely for a YAML parser. */
void tap_point_add_yaml(struct tap_point *point, const char *line);

const char *tap_point_value(const struct tap_point *point, enum tap_key key);

void tap_point_describe(const struct tap_point *point, struct failure *failure);

void tap_point_release(struct tap_point *point);
