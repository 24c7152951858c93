/*
 * A browser's session is two secrets, and every request needs both. One is an HttpOnly cookie,
 * which no script can read. The other, the proof, is kept by the page and sent in a header.
 *
 * SameSite alone would not do. Previews of untrusted code are on the same site, and a cookie also
 * goes to every other port of its host. Neither can read the proof, which is bound to the origin.
 */
#pragma once

#include "api/exchange.h"

/* Sets the exchange's token and session. Fails with "unauthorized". */
int session_authenticate(struct exchange *exchange, const char *proof, struct error *err);
