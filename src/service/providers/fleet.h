/*
 * The runners that we can reach. Wherever one is, a connection to it is a plain socket that blocks.
 * Where a runner is named, NULL means the one on this machine. Safe from any thread.
 *
 * One that cannot be reached is the error "runner_unavailable", which is worth a retry.
 */
#pragma once

#include "config/config.h"

struct fleet;

/* `socket_path` is of the runner on this machine. Either it or `remote` may be NULL. */
int fleet_new(const char *socket_path, const struct runners_config *remote, struct fleet **fleet,
	      struct error *err);

/* Whether new work goes to other machines. If it does, none goes to this machine. */
bool fleet_is_remote(const struct fleet *fleet);

/* How many runners take new work, less any that failed when last tried; but at least 1. */
int64_t fleet_available(struct fleet *fleet);

/* Returns the connection. Here and in fleet_connect_any(), a NULL `fleet` means no runners. */
int fleet_connect(struct fleet *fleet, const char *runner, struct error *err);

/* The same, to the least busy runner that answers. *runner lasts as long as the fleet. */
int fleet_connect_any(struct fleet *fleet, const char **runner, struct error *err);

/* Connects to the port of a run on another machine. Can also fail with "preview_not_ready". */
int fleet_connect_port(struct fleet *fleet, const char *runner, const char *run, struct error *err);

/* Cuts any connection that is still open. */
void fleet_free(struct fleet *fleet);
