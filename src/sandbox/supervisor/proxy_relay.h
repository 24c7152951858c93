/* One connection to the proxy, in a process of its own. */
#pragma once

#include "supervisor/dial.h"

/*
 * Returns when the connection is over. Sends MESSAGE_CONTACTED or MESSAGE_DENIED before it answers.
 */
void proxy_relay_serve(int client, const struct egress *egress, int messages);
