/* The runner's part in a preview: it sends the service a job's supervisor/port_socket.h. */
#pragma once

#include "launch/options.h"

/* Sends one message, which carries an O_PATH descriptor for the job's socket if it has one now. */
void port_sockets_send(const struct sandbox_options *options, const char *job_id, int connection);

/* Removes the sockets that killed supervisors left. */
void port_sockets_sweep(const struct sandbox_options *options);

/* The directory that holds them. The caller frees it. */
char *port_sockets_dir(const struct sandbox_options *options);
