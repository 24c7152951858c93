/*
 * The warm runner is the last step of a live workflow on an Actions machine. It sends events to the
 * service as they happen, and takes more jobs from it. It has no privilege, and the supervisors
 * that it starts get none of its secrets.
 */
#pragma once

#define WARM_RUNNER_FLAG "--attend"

/*
 * `url` is the service's, and `command` starts a supervisor. The first job is on standard input.
 * Returns the exit status, which is 0 if the last job passed.
 */
int warm_runner_main(const char *url, char *const *command);
