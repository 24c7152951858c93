/* The socket that jobs arrive on. */
#pragma once

#include "runner/settings.h"

/* Returns a listening socket that blocks. A socket file that nobody listens on is replaced. */
int listener_open(const struct runner_settings *settings, struct error *err);

/* Waits for a connection from the client's uid, and hangs up on any other. */
int listener_accept(int listener, const struct runner_settings *settings, struct error *err);
