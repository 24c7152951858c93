/* The files that a step sent back. */
#pragma once

#include <stdbool.h>

#include "wire/event.h"

/* A file that was too large to send has less data than its size. */
struct collected_file {
	char *path;
	int64_t size;
	struct buf data;
	bool compressed; /* by gzip; `size` is then that of the compressed form */
};

/* All zeros is none. */
struct collected {
	struct collected_file *files;
	size_t count;
};

/* Takes an EVENT_FILE or an EVENT_FILE_DATA. */
void collected_add(struct collected *collected, const struct event *event);

/* NULL if there is none. */
const struct collected_file *collected_find(const struct collected *collected, const char *path);

/*
 * Fills `contents` with the file as it was. False if it is not all there, or is over `max` bytes.
 */
bool collected_read(const struct collected_file *file, int64_t max, struct buf *contents);

void collected_release(struct collected *collected);
