/*
 * A session is a child of the runner that serves one connection. It starts a supervisor, which
 * warms up; waits for a connection; reads the order; and hands the connection to the supervisor,
 * so that the job and its output pass through nothing else.
 */
#pragma once

#include "runner/settings.h"

/* Writes its pid_t to the pipe `taken` once it has a connection. Returns the exit status. */
int session_main(const struct runner_settings *settings, int listener, int taken);
