/* One connection to the proxy, in a process of its own. */
#pragma once

#include "supervisor/dial.h"

/* Returns when the connection is over. Sends NOTE_CONTACTED or NOTE_DENIED before it answers. */
void relay_serve(int client, const struct egress *egress, int notes);
