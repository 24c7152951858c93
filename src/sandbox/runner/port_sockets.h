/* The runner's part in a preview: it lends the service a job's door. See supervisor/port_socket.h.
 */
#pragma once

#include "launch/options.h"

/* Sends one message, which carries the door as an O_PATH descriptor if the job has one now. */
void port_sockets_send(const struct sandbox_options *options, const char *job_id, int connection);

/* Removes the doors that killed supervisors left. */
void port_sockets_sweep(const struct sandbox_options *options);

/* The directory that holds them. The caller frees it. */
char *port_sockets_dir(const struct sandbox_options *options);
