/* A secret in a file that the operator may replace while we run. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "base/buf.h"
#include "base/error.h"

/* All zeros is one that has not been opened. */
struct secret_file {
	const char *setting, *path; /* borrowed */
	pthread_mutex_t lock;       /* guards the rest */
	struct buf text;            /* as last read */
	struct stat last_stat;      /* the file then, or zeros if that would not show a change */
	bool unreadable;
};

int secret_file_open(struct secret_file *file, const char *setting, const char *path,
		     struct error *err);

/*
 * Brings the text up to date, and says whether it has changed. A file that is missing or empty, as
 * it can be in the middle of a change, leaves the text as it was. The caller holds the lock.
 */
bool secret_file_refresh(struct secret_file *file);

void secret_file_release(struct secret_file *file);
