/* Which addresses the proxy may connect to. An IPv4 address is held in its mapped IPv6 form. */
#pragma once

#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdbool.h>

/* Reads an address of either family. */
bool address_parse(const char *text, struct in6_addr *address);

/* Whether it belongs to the public internet, and leads nowhere else by translation or a tunnel. */
bool address_is_public(const struct in6_addr *address);

/* Whether the address belongs to one of the `interfaces`, or is in the subnet of one. */
bool address_is_on_link(const struct in6_addr *address, const struct ifaddrs *interfaces);

/* The same, for this machine's interfaces. It is also true if they cannot be listed. */
bool address_is_local(const struct in6_addr *address);
