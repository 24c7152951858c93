/*
 * Patterns that name hosts, as in `allow-host` and `private-host`:
 *
 *   example.com       that host, on ports 80 and 443
 *   *.example.com     any host under that domain, but not the domain itself
 *   *                 any host, on any port
 *
 * Any of them may end in `:PORT` for that port alone, or in `:*` for every port. A host is a name,
 * in either case; an IPv4 address; or an IPv6 address in brackets.
 */
#pragma once

#include <stdbool.h>

#define HOST_SIZE 256

#define HOST_DEFAULT_PORTS 0
#define HOST_ANY_PORT (-1)

struct host {
	char name[HOST_SIZE]; /* lowercase; an address is in its usual form, without brackets */
	int port;
};

/* Reads HOST or HOST:PORT, with no wildcards. */
bool host_parse(const char *text, struct host *host);

bool host_pattern_parse(const char *text, struct host *pattern);
bool host_pattern_valid(const char *pattern);

/* Whether `outer` allows everything that `inner` does. A host is a pattern that allows itself. */
bool host_covers(const struct host *outer, const struct host *inner);

/* The same, from text. False if either is not valid. */
bool host_pattern_covers(const char *outer, const char *inner);
