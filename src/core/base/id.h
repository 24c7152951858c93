/* Identifiers and secrets. The caller frees them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `bytes` random bytes, in hex. */
char *random_hex(size_t bytes);

/* Such as "run_019b52c7...": unique, and sorted by when they were made. */
char *id_new(const char *prefix);

/* When an id was made, or -1 if it is not an id with that prefix. */
int64_t id_time(const char *id, const char *prefix);
