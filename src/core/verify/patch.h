/* A patch as people and models send it, read into one strict form. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/list.h"

#define PATCH_MAX_FILES 1000
#define PATCH_MAX_HUNKS 100000

struct hunk {
	int start;       /* where its header says the old lines start; -1 if it does not say */
	int old, new;    /* how many lines it really has */
	struct buf body; /* lines that start with ' ', '-', '+' or '\\' */
};

/* What happens to one file. */
struct file_change {
	char *from, *to; /* NULL for a file that is created, or deleted */
	char *old_mode, *new_mode;
	char *index; /* the line that names its blobs */
	bool moved, copied;
	bool starts_commit; /* it may build on the changes before it */
	struct buf binary;  /* git's encoding, as it came */
	struct hunk *hunks;
	size_t hunk_count;
};

struct patch {
	struct file_change *files;
	size_t count;
};

#define auto_patch auto_with(patch_release)

/*
 * Passes over prose, mail headers and Markdown fences, and believes a hunk's lines rather than its
 * counts. Fails with "malformed_patch". Paths are not judged. Release `patch` in any case.
 */
int patch_parse(const struct buf *text, struct patch *patch, struct error *err);

void patch_release(struct patch *patch);
