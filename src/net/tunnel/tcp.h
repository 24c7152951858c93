/* TCP connections that do not block, and that notice when the other machine is gone. */
#pragma once

#include "base/error.h"

/* Waits for `events`, as poll() names them, until `deadline` (monotonic). */
int tcp_await(int fd, short events, int64_t deadline, struct error *err);

/* `address` is HOST:PORT or [HOST]:PORT. Returns the socket. */
int tcp_connect(const char *address, int64_t deadline, struct error *err);

/* Gives an accepted socket the options that tcp_connect() sets. */
void tcp_tune(int fd);

/* Whether sent data has long gone unacknowledged. TCP keepalive checks only idle connections. */
bool tcp_is_dead(int fd);
