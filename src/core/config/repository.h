/* Reads a repository's .github/ranproof.yml. */
#pragma once

#include "config/schema.h"
#include "job/project.h"

/* Where the file may be, in order of preference. */
extern const char *const project_files[2];

/* The operator's file uses these too. */
extern const struct form host_form, assignment_form;

/* Release `project` in any case, here and below. */
int project_parse(const char *name, const struct buf *text, struct project *project,
		  struct error *err);

/* Adds the text of the file under `dir`. The caller frees *name, which stays NULL if none. */
int project_read(const char *dir, int64_t max_bytes, char **name, struct buf *text,
		 struct error *err);

/* Reads the file under `dir`. If there is none, the project defines nothing. */
int project_load(const char *dir, int64_t max_bytes, struct project *project, struct error *err);

/* Reads a `tasks` mapping into `member`, a struct project. */
int project_read_tasks(struct document *document, yaml_node_t *node, void *member,
		       struct error *err);

json_t *project_show(const struct project *project);
json_t *project_show_tasks(const void *member);
