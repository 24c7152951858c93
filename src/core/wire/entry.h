/*
 * Entries: how a workspace's files pass between the service and the runner. Each is a document,
 * and a file's bytes follow it. One with no kind closes the stream, and says if anything failed.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define ENTRY_FILE "file"
#define ENTRY_DIRECTORY "directory"
#define ENTRY_LINK "link"
#define ENTRY_HARD_LINK "hard-link" /* to an earlier entry of the stream */
#define ENTRY_OTHER "other"         /* only in a listing */

struct entry {
	char *kind, *path;
	char *target; /* of a link */
	int64_t size;
	int64_t mode;     /* 0: as the file that it replaces, or else the usual one */
	int64_t modified; /* in seconds since 1970; 0: now */
	char *code, *message;
};

#define auto_entry auto_with(entry_release)

int entry_send(int socket, const struct entry *entry, struct error *err);

/* Closes a stream. `fault` is NULL if all went well. */
int entry_send_end(int socket, const struct error *fault, struct error *err);

/* Releases `entry` and reads the next. Returns 1; or at the end 0, or the sender's fault. */
int entry_receive(int socket, struct entry *entry, struct error *err);

/* Reads from 1 to `len` of the bytes that follow an entry, and returns how many. */
int entry_read(int fd, void *data, int64_t len, struct error *err);

/* Copies exactly `size` of them. */
int entry_copy(int from, int to, int64_t size, struct error *err);

/* How many bytes entry_read() reads at most. */
#define ENTRY_CHUNK 65536

void entry_release(struct entry *entry);
