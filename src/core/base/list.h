/* A list of strings that it owns. All zeros is an empty list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/mem.h"

struct list {
	char **items; /* ends with NULL, as execve() wants, unless the list is empty */
	size_t len;
};

#define auto_list auto_with(list_release)

void list_add(struct list *list, const char *text);
void list_addf(struct list *list, const char *format, ...) PRINTF(2, 3);
void list_add_all(struct list *list, const struct list *more);

/* Adds `text` unless the list has it. */
void list_add_once(struct list *list, const char *text);

/* For a command line: adds each of the `values`, with `flag` before it. */
void list_add_flagged(struct list *argv, const char *flag, const struct list *values);

/* Adds the non-empty pieces of `text` that lie between any of the `separators`. */
void list_split(struct list *list, const char *text, const char *separators);

bool list_has(const struct list *list, const char *text);

/* The caller frees the result. */
char *list_join(const struct list *list, const char *separator);

void list_release(struct list *list);

/* For an item NAME=VALUE: a copy of NAME, or of it all if it has no "=". */
char *pair_name(const char *pair);

/* Adds the NAME of each item of `pairs` to `names`, once. */
void pair_names(const struct list *pairs, struct list *names);
