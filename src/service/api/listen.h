/* The listening socket. */
#pragma once

#include "base/error.h"

/* `address` is HOST:PORT, :PORT or PORT; port 0 takes any that is free. The caller frees *url. */
int listen_on(const char *address, int *fd, char **url, struct error *err);
