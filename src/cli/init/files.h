/*
 * Reading the project. A `name` is relative to its top. A `glob` is matched against a whole name
 * if it has a slash, and otherwise against the last part; its * crosses directories. A `pattern` is
 * an extended regular expression, in which ^ and $ match at each line.
 */
#pragma once

#include "config/document.h"
#include "init/draft.h"

/* Fills in draft->files, with those nearest to the top first. */
void files_list(struct draft *draft);

/* Whether the project has this regular file. */
bool files_has(const struct draft *draft, const char *name);

/* The first of the `names` that it has, or NULL. */
const char *files_first(const struct draft *draft, const char *const *names, size_t count);

/*
 * The file's text with LF for CRLF and no byte order mark, which the caller frees. It is empty if
 * the file is absent, or if it cannot be read, which is noted.
 */
char *files_read(struct draft *draft, const char *name);

bool files_finds(struct draft *draft, const char *name, const char *pattern);

bool files_glob_matches(const char *glob, const char *name);

/* The first file that fits one of the `globs` and holds the pattern, if that is not NULL. */
const char *files_search(struct draft *draft, const char *globs, const char *pattern);

bool files_text_matches(const char *text, const char *pattern);

/* What the pattern's first group matches in `text`, which the caller frees; or NULL. */
char *files_capture(const char *text, const char *pattern);

struct yaml_file {
	struct buf text;
	struct document document;
};

#define auto_yaml_file auto_with(files_yaml_release)

/* The root of the file. NULL if it is absent or empty, or if it is invalid, which is noted. */
yaml_node_t *files_yaml(struct draft *draft, const char *name, struct yaml_file *file);

/* These three take NULL, and give NULL if there is no such member, item or text. */
yaml_node_t *files_yaml_member(struct yaml_file *file, const yaml_node_t *node, const char *key);
/* A sequence's item, or the value of a mapping's. */
yaml_node_t *files_yaml_item(struct yaml_file *file, const yaml_node_t *node, size_t index);
const char *files_yaml_text(struct yaml_file *file, const yaml_node_t *node, const char *key);

/* Adds a scalar, the scalars of a sequence, or the keys of a mapping. */
void files_yaml_names(struct yaml_file *file, const yaml_node_t *node, struct list *names);

void files_yaml_release(struct yaml_file *file);
