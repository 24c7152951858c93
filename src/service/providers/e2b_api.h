/*
 * E2B's two protocols: the control plane, which alone is sent the key, and the daemon in a sandbox.
 * A sandbox that no longer exists is the error "e2b_sandbox_gone".
 */
#pragma once

#include "config/config.h"
#include "providers/e2b_stream.h"

struct e2b_sandbox {
	const struct e2b_config *config;
	char *id, *domain, *token; /* NULL until e2b_create(); `id` may be set even if that fails */
};

/* E2B deletes the sandbox by itself unless it is renewed within `config->grace`. */
int e2b_create(struct e2b_sandbox *sandbox, const char *run, bool online, struct error *err);
int e2b_renew(const struct e2b_sandbox *sandbox, struct error *err);

/* Succeeds if the sandbox has gone already. */
int e2b_delete(const struct e2b_sandbox *sandbox, struct error *err);

/* Writes a file, relative to root's home directory. */
int e2b_upload(const struct e2b_sandbox *sandbox, const char *path, const struct buf *data,
	       struct error *err);

/* Runs a short command there, as root. After a failure it may have run, or be running. */
int e2b_run(const struct e2b_sandbox *sandbox, const char *program, const struct list *args,
	    struct e2b_output *output, struct error *err);
