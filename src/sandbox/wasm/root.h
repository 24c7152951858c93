/* The directory that a snippet sees: a workspace, or else one that is made when first needed. */
#pragma once

#include "launch/options.h"
#include "supervisor/copy.h"
#include "supervisor/scratch.h"
#include "wasm/driver.h"

/* The caller fills in the first group. */
struct root {
	const struct wasm_workspace *workspace; /* or NULL */
	const struct sandbox_options *options;
	struct channel *channel;
	int64_t deadline;
	int64_t quota; /* without a workspace */

	int fd;
	struct identity owner; /* of the directory, and so of what is made in it */
	int64_t room;          /* at least so much of the quota is left */
	bool opened;
	struct error failure; /* why it could not be opened, if it has a code */
	struct scratch scratch;
};

/* Makes `fd` valid. Without a workspace, it is a copy of the options' `dir`, or else empty. */
int root_open(struct root *root, struct error *err);

/* Takes `bytes` from the quota. False, with errno set to ENOSPC, if they do not fit. */
bool root_charge(struct root *root, int64_t bytes);

/* Removes the directory, unless it is a workspace. */
void root_close(struct root *root);
