/*
 * The attendant makes an Actions runner live: it sends events to the service as they happen, and
 * takes more jobs from it. It has no privilege, and the supervisors that it starts have none of its
 * secrets. docs/reference/live.md describes what it says to the service.
 */
#pragma once

#define WARM_RUNNER_FLAG "--attend"

/*
 * `url` is the service's, and `command` starts a supervisor. The first job is on standard input.
 * Returns 0 if the last one passed.
 */
int warm_runner_main(const char *url, char *const *command);
