/* A first .github/ranproof.yml, drawn up from the files at the top of a project. */
#pragma once

#include "base/buf.h"
#include "job/project.h"

struct draft {
	const char *dir;
	struct list kinds;   /* of project found there, such as "npm" */
	struct list install; /* the lines of the install task, which all kinds share */
	struct list inputs;  /* patterns for the files that those lines read */
	struct project project;
};

#define auto_draft auto_with(draft_release)

/* survey*.c: each adds what it recognises in the directory. */
void survey_all(struct draft *draft);
void survey_node(struct draft *draft);
void survey_python(struct draft *draft);

/* Whether the project has this regular file. */
bool draft_has(const struct draft *draft, const char *name);

/* The file's text, which the caller frees. It is empty if the file cannot be read. */
char *draft_read(const struct draft *draft, const char *name);

/* Whether a line of the file matches an extended regular expression. */
bool draft_finds(const struct draft *draft, const char *name, const char *pattern);

/* Starts a kind of project. `inputs` are separated by spaces. */
void draft_begin(struct draft *draft, const char *kind, const char *inputs);

/* Asks for the first `numbers` numbers of the version in the file, if it holds one. */
bool draft_pin(struct draft *draft, const char *tool, const char *name, int numbers);

/*
 * Adds a task, which checks pull requests. If its name is taken, the kind's is appended. `needs`
 * is a task's name, or NULL. The result lasts until the next is added, but its name does not move.
 */
struct task *draft_task(struct draft *draft, const char *name, const char *needs,
			const char *format, ...) PRINTF(4, 5);

void draft_print(const struct draft *draft, struct buf *yaml);

void draft_release(struct draft *draft);
