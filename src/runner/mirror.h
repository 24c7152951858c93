/* Mirrors: bare repositories under the state directory, which keep the commits that jobs ran on. */
#pragma once

#include "sandbox/options.h"
#include "wire/job.h"
#include "wire/order.h"

/*
 * Sees to it that a mirror has the job's commit, as refs/ranproof/COMMIT, and gives its path, which
 * the caller frees. git runs in a sandbox that can reach only the repository's host. Gives up, with
 * the error "cancelled", if the peer of `connection` stops sending.
 */
int mirror_fetch(const struct sandbox_options *options, const struct order *order,
		 const struct job *job, int connection, char **path, struct error *err);

/* From an http or https URL with no user in it: "SCHEME://AUTHORITY/", and "HOST:PORT". */
bool mirror_parse_url(const char *url, char **origin, char **host);
