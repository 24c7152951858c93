/* The `docker` driver: the supervisor's own code, with a container for each step. */
#pragma once

struct docker_settings {
	char *socket, *image, *state_dir;
	char *runtime, *dir, *source, *workspace; /* each may be NULL */
};

/* Takes a job on standard input, and answers as a plug-in does. Returns the exit status. */
int docker_drive(const struct docker_settings *settings);
