/* Descriptors and whole files. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

/* For a descriptor variable, which holds -1 when it owns nothing. */
#define auto_close auto_with(close_fd)

/* Closes *fd if it is open, and sets it to -1. Preserves errno. */
void close_fd(int *fd);

/* Returns *fd and sets it to -1. */
int steal_fd(int *fd);

/* These two fill in both descriptors or neither. Both are closed on exec. */
int make_pipe(int *reader, int *writer, struct error *err);
int make_socket_pair(int type, int *ours, int *theirs, struct error *err);

/* Returns a file without a name that holds `data`, ready to be read from its start. */
int make_memory_file(const void *data, size_t len, struct error *err);

/* Raises the limit on open descriptors as far as this process may. */
void allow_many_descriptors(void);

/* Writes everything, waiting if the descriptor does not block. */
int write_all(int fd, const void *data, size_t len, struct error *err);

/* Adds everything up to end of file to `out`. More than `max` bytes is the error "too_large". */
int read_all(int fd, struct buf *out, size_t max, struct error *err);

/* The same, by name. A file that does not exist is the error "no_such_file". */
int read_file(const char *path, struct buf *out, size_t max, struct error *err);

/* Creates or replaces the contents of a file. */
int write_file(const char *path, const void *data, size_t len, mode_t mode, struct error *err);

/* Whether there is anything called `name` in the directory `dir`. */
bool exists_in(const char *dir, const char *name);

/* Like `mkdir -p`. */
int make_directories(const char *path, mode_t mode, struct error *err);

/* The path of the program `name` that is installed beside this one. The caller frees it. */
int find_sibling(const char *name, char **path, struct error *err);
