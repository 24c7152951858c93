/* Subcommands and their flags. */
#pragma once

#include "base/error.h"
#include "base/list.h"

/* The exit status where ranproof itself could not do the job. */
#define EXIT_TROUBLE 125

struct command {
	const char *name;

	/* Returns the exit status, or -1. argv[0] is the command's name. */
	int (*run)(int argc, char **argv, struct error *err);
};

/* A program's main(), given its commands. `otherwise` gets the rest that exist, or may be NULL. */
int command_main(int argc, char **argv, const struct command *commands, size_t count,
		 int (*otherwise)(int argc, char **argv, struct error *err));

/* Runs the one of a command's `actions` that argv[1] names. */
int command_act(int argc, char **argv, const struct command *actions, size_t count,
		struct error *err);

enum flag_type {
	FLAG_SWITCH, /* bool */
	FLAG_TEXT,   /* char *, which the caller frees */
	FLAG_LIST,   /* struct list; the flag can be repeated */
	FLAG_NUMBER, /* int64_t above 0, as are the next two */
	FLAG_DURATION,
	FLAG_SIZE,
};

/* A table of these ends with a NULL name. */
struct flag {
	const char *name; /* without the dashes, of which a single letter takes one */
	enum flag_type type;
	void *value;
};

/*
 * Reads `--name value` and `--name=value`. Other words, and all that follows `--`, go to `words`;
 * if that is NULL there may be none.
 */
int flags_parse(int argc, char **argv, const struct flag *flags, struct list *words,
		struct error *err);

/* Whether SIGHUP was left ignored, as by nohup, for us to outlive the terminal. */
bool ignores_hangup(void);

/* A variable of the environment, or NULL if it is unset or empty. */
const char *environment(const char *name);
