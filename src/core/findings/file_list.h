/* The files of a tree, for telling which of them a tool meant. */
#pragma once

#include <stdbool.h>

#include "base/mem.h"

#define FILE_LIST_MAX 200000

struct listed_file {
	char *path; /* from the top, with no "./" */
	size_t len;
};

/* All zeros is an empty one. */
struct file_list {
	struct listed_file *items; /* sorted from the last byte backwards, each once */
	size_t count, bytes;
};

#define auto_file_list auto_with(file_list_release)

/*
 * Adds paths, one a line, that are relative to the top, with or without "./". It leaves out those
 * that are not UTF-8, and those past FILE_LIST_MAX or 64 MiB.
 */
void file_list_add(struct file_list *files, const char *paths, size_t len);

bool file_list_has(const struct file_list *files, const char *path);

/* How many paths are `suffix`, or end with a slash and `suffix`. They start at *first. */
size_t file_list_ending(const struct file_list *files, const char *suffix,
			const struct listed_file **first);

void file_list_release(struct file_list *files);
