/*
 * Events as a CI log: frames for the program that will read them back, inside a fold, and then a
 * summary for people. A command's bytes appear only as hex, or in a line made by cilog_quote().
 */
#pragma once

#include "wire/event.h"
#include "wire/frame.h"
#include "wire/job.h"

/* All zeros is a new log. */
struct cilog {
	struct frame_position at;
	struct list step_names;
	struct buf recent; /* the end of the running step's output */
	struct buf summary;
};

/* Each of these adds its part of the log to `out`. */
void cilog_begin(struct buf *out);
void cilog_add(struct cilog *log, const struct event *event, struct buf *out);
void cilog_end(struct cilog *log, struct buf *out);

/* Call before adding any of the job's steps' events. */
void cilog_expect(struct cilog *log, const struct job *job);

/*
 * Adds `prefix` and `text` as one line of printable ASCII, which neither the CI runner nor a frame
 * reader acts on. The prefix must show something other than a colon or a digit first.
 */
void cilog_quote(struct buf *out, const char *prefix, const char *text, size_t len);

void cilog_release(struct cilog *log);
