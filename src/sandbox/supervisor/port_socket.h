/*
 * A port socket is the only way in to a step's `port`. It is a Unix socket, DIR/JOB-ID, that lasts
 * as long as the step. Whoever connects is sent one message, which carries a stream socket
 * connected to the port, or no descriptor if nothing listens there. Flags, paths and the wire
 * format call it a "door".
 *
 * A provider offers previews by having that socket appear in PORT_SOCKETS_DIR under the runner's
 * state directory, as the supervisor's --doors does, and by setting `has_previews`.
 */
#pragma once

#include "wire/job.h"

#define PORT_SOCKETS_DIR "doors"

/* There is no socket if `path` is NULL. */
struct port_socket {
	char *path;
	int listener;
};

/*
 * Does nothing for a step without a port. `dir` may be NULL. Release `port_socket` whether or not
 * this succeeds.
 */
int port_socket_open(struct port_socket *port_socket, const char *dir, const struct job *job,
		     const struct step *step, struct error *err);

/*
 * Call in the command's process, once it has no privilege. Starts a process that serves the socket,
 * and that is killed with the step's other processes.
 */
int port_socket_serve(int listener, int port, struct error *err);

void port_socket_release(struct port_socket *port_socket);
