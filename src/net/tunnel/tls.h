/* TLS 1.3 in which both ends prove who they are. Every `deadline` is monotonic. */
#pragma once

#include "tunnel/identity.h"

#define TLS_MAX_LINE 1200

#define auto_tls auto_with(tls_release)

/* For the end that has this role, and the identity at `path`. Free it with SSL_CTX_free(). */
int tls_context_new(const char *path, enum role role, SSL_CTX **context, struct error *err);

/*
 * Takes over the socket `fd`, which does not block. The service gives the name of the runner that
 * it expects, and a runner's end gives NULL.
 */
SSL *tls_new(SSL_CTX *context, int fd, const char *runner);

/* The service learns that it was refused only when it next reads. */
int tls_handshake(SSL *tls, int64_t deadline, struct error *err);

/* In both of these, `line` is without its newline. */
int tls_send_line(SSL *tls, const char *line, int64_t deadline, struct error *err);
int tls_receive_line(SSL *tls, char line[TLS_MAX_LINE], int64_t deadline, struct error *err);

/* After a call on `tls` gave `result`: the poll() event to wait for, or 0 if waiting is no use. */
short tls_wants(const SSL *tls, int result);

void tls_release(SSL **tls);
