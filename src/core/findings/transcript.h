/* An excerpt as lines, each with its kind and what the output says of where its tool ran. */
#pragma once

#include "base/list.h"
#include "findings/line_kind.h"

#define TRANSCRIPT_MAX_DIRS 64

/* Any of the last three may be NULL. */
struct line {
	const char *text; /* without the prefix of a monorepo's runner, or blanks at its end */
	enum line_kind kind;
	const char *dir;        /* as printed: absolute, or relative to the task's */
	const char *workspace;  /* the name of an npm package */
	const char *go_package; /* an import path */
};

struct transcript {
	struct line *lines;
	size_t count;
	/*
	 * Tools name their directory in one stream and their errors in the other, so these hold for
	 * no line in particular: the last that were named, and those where something failed.
	 */
	struct list dirs, failed_dirs;
	struct list strings; /* what the lines point into */
};

/* Some lines of a transcript. */
struct passage {
	const struct line *lines;
	size_t count;
};

#define auto_transcript auto_with(transcript_release)

/* The excerpt's own lines become empty ones of the kind LINE_SUMMARY. It may be NULL. */
void transcript_read(struct transcript *transcript, const char *excerpt);

void transcript_release(struct transcript *transcript);

size_t indent_of(const char *text);
