/* What the scripts of a package.json do, following each through the others that it runs. */
#pragma once

#include "init/node.h"

/* Each holds for a script if it holds for any command that the script leads to. */
enum trait {
	TRAIT_REWRITES = 1 << 0,
	TRAIT_WATCHES = 1 << 1,
	TRAIT_NETWORK = 1 << 2,
	TRAIT_TESTS = 1 << 3,    /* with a known runner */
	TRAIT_COMPILES = 1 << 4, /* with tsc, which may be a check or a build */
	TRAIT_UNKNOWN = 1 << 5,  /* none of those, and no known linter */
};

#define TRAITS_UNFIT (TRAIT_REWRITES | TRAIT_WATCHES | TRAIT_NETWORK)

/* A piece of a script that can run by itself. */
struct part {
	const char *script; /* the name of the script that it is, or is in */
	char *text;         /* a command; NULL if it is that whole script, with its pre and post */
	bool sole;          /* the command is all that the script does */
	unsigned traits;
};

struct parts {
	struct part *items;
	size_t count;
	struct list names; /* which `script` points into */
};

#define auto_parts auto_with(scripts_parts_release)

/* NULL if there is no such script. */
const char *scripts_text(const struct package *package, const char *name);

/* Adds the names of the package's scripts that the command runs. */
void scripts_called(const struct package *package, const struct shell_command *command,
		    struct list *names);

/* If the command only runs one script in every workspace, its name. Otherwise NULL. */
const char *scripts_in_every_workspace(const struct shell_command *command);

/*
 * Adds the script and all that it leads to, unless they are in `reached`, and returns their traits.
 */
unsigned scripts_reach(const struct node_project *project, const struct package *package,
		       const char *name, struct list *reached);

unsigned scripts_traits(const struct node_project *project, const struct package *package,
			const char *name);

/* Adds a script's parts in order. One that it runs is split too if it tests, or is unfit. */
void scripts_split(const struct node_project *project, const struct package *package,
		   const char *name, struct parts *parts);

void scripts_parts_release(struct parts *parts);
