/* Which addresses the proxy may dial. IPv4 ones are held in their mapped IPv6 form. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* Reads an address of either family. */
bool address_parse(const char *text, struct in6_addr *address);

/* Whether it belongs to the public internet, and leads nowhere else by translation or a tunnel. */
bool address_is_public(const struct in6_addr *address);

/* Whether an interface of this machine has it. True, too, if that cannot be found out. */
bool address_is_own(const struct in6_addr *address);
