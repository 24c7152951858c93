/* Which addresses the proxy may dial. IPv4 ones are held in their mapped IPv6 form. */
#pragma once

#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdbool.h>

/* Reads an address of either family. */
bool address_parse(const char *text, struct in6_addr *address);

/* Whether it belongs to the public internet, and leads nowhere else by translation or a tunnel. */
bool address_is_public(const struct in6_addr *address);

/* Whether one of the `interfaces` has it, or has it as a neighbour. */
bool address_is_on_link(const struct in6_addr *address, const struct ifaddrs *interfaces);

/* The same, for this machine's interfaces. True, too, if they cannot be found out. */
bool address_is_local(const struct in6_addr *address);
