/*
 * One client's connection. A proxy in front of us may send requests for several previews down it,
 * so every request is routed and filtered by itself, and every response is held to its length.
 */
#pragma once

#include "preview/gateway.h"

/* Returns when the connection is finished, or the gateway stops. Does not close `client`. */
void preview_conn_serve(struct gateway *gateway, int client);
