/*
 * Carries bytes both ways between TLS and a plain socket, so that with a pump at each end, two
 * plain sockets behave as a pair. A shutdown for writing travels as TLS's close_notify, and a close
 * as that and then TCP's FIN.
 */
#pragma once

#include "tunnel/tls.h"

/*
 * Returns when either side is gone, or `stop` is readable. The caller then closes both. Once
 * `plain` has closed, the other machine has about `linger_ms` to read what is left and hang up.
 */
void pump(SSL *tls, int plain, int stop, int64_t linger_ms);
