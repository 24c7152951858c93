/* Mirrors: bare repositories under the state directory, which keep the commits that jobs ran on. */
#pragma once

#include "launch/options.h"
#include "wire/job.h"
#include "wire/order.h"

struct mirror {
	char *path;
	int fd; /* valid if `path` is set; its lock keeps the mirror from being pruned */
};

/*
 * Sees to it that a mirror has the job's commit, as refs/ranproof/COMMIT. git runs in a sandbox
 * that can reach only the repository's host. Gives up, with the error "cancelled", if the peer of
 * `connection` stops sending.
 */
int mirror_fetch(const struct sandbox_options *options, const struct order *order,
		 const struct job *job, int connection, struct mirror *mirror, struct error *err);

void mirror_release(struct mirror *mirror);

/*
 * Removes the mirrors that were made before `cutoff` and that no job is using. One that is still
 * wanted is then fetched afresh, without the commits that it had gathered.
 */
void mirrors_prune(const struct sandbox_options *options, int64_t cutoff);

/* From an http or https URL with no user in it: "SCHEME://AUTHORITY/", and "HOST:PORT". */
bool mirror_parse_url(const char *url, char **origin, char **host);
