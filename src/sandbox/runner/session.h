/*
 * A session is a child of the runner that serves one connection. It starts a supervisor, which
 * warms up; waits for a connection; reads the order; and hands the connection to the supervisor,
 * so that the job and its output pass through nothing else.
 *
 * A snippet does not use a session up: the session forks its driver, and waits for the next.
 */
#pragma once

#include "runner/settings.h"

/* Writes its pid_t to the pipe `taken` once it has a connection. Returns the exit status. */
int session_main(const struct runner_settings *settings, int listener, int taken);
