/* The supervisor's command line. docs/internals/supervisor.md describes each flag. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/list.h"

/* The directory, within the working one, that the path of --keep must lie in. */
#define KEPT_DIR "kept"

enum confine {
	CONFINE_NAMESPACES,
	CONFINE_OUTER,
	CONFINE_CONTAINERS, /* has no flag; the Docker driver sets it, with `launcher` */
};

/* The strings are borrowed from argv. */
struct flags {
	enum confine confine;
	struct launcher *launcher;
	const char *scratch;
	const char *dir;
	const char *port_sockets;
	const char *workspace;
	bool keep; /* --keep: make `workspace` if it is missing, and remove all others */
	const char *source;
	bool source_writable; /* --mirror */
	struct list toolchains;
	struct list hidden;
	struct list env;
	struct list path;
	bool allow_rlimits;
	bool shared_network; /* outer, without --isolate-network */
	bool lifeline;
	bool handover;
	bool log;
};

/* Release `flags` whether or not this succeeds. */
int flags_from_argv(int argc, char **argv, struct flags *flags, struct error *err);

void flags_release(struct flags *flags);
