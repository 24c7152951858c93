#include "supervisor/address.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <stdint.h>
#include <string.h>

#include "base/mem.h"

struct address_block {
	uint8_t start[16];
	int bits;
};

static const struct address_block special_ipv4[] = {
	{ { 0 }, 8 },                 /* this host */
	{ { 10 }, 8 },                /* private */
	{ { 100, 64 }, 10 },          /* carrier-grade NAT, and private overlays */
	{ { 127 }, 8 },               /* loopback */
	{ { 168, 63, 129, 16 }, 32 }, /* Azure's host agent, reachable from Actions */
	{ { 169, 254 }, 16 },         /* link-local, with the clouds' metadata services */
	{ { 172, 16 }, 12 },          /* private */
	{ { 192, 0, 0 }, 24 },        /* protocol assignments */
	{ { 192, 0, 2 }, 24 },        /* documentation */
	{ { 192, 88, 99 }, 24 },      /* 6to4 relays */
	{ { 192, 168 }, 16 },         /* private */
	{ { 198, 18 }, 15 },          /* benchmarking */
	{ { 198, 51, 100 }, 24 },     /* documentation */
	{ { 203, 0, 113 }, 24 },      /* documentation */
	{ { 224 }, 3 },               /* multicast, reserved and broadcast */
};

/* The exceptions within global unicast. No address outside global unicast is public. */
static const struct address_block special_ipv6[] = {
	{ { 0x20, 0x01 }, 23 },             /* protocol assignments, with Teredo */
	{ { 0x20, 0x01, 0x0d, 0xb8 }, 32 }, /* documentation */
	{ { 0x20, 0x02 }, 16 },             /* 6to4 */
	{ { 0x3f, 0xff }, 20 },             /* documentation */
};

static const struct address_block global_unicast = { { 0x20 }, 3 };
static const struct address_block mapped_ipv4 = { { [10] = 0xff, 0xff }, 96 };
static const struct address_block translated_ipv4 = { { 0, 0x64, 0xff, 0x9b }, 96 };

static bool in_blocks(const uint8_t *bytes, const struct address_block *blocks, size_t count)
{
	for (const struct address_block *block = blocks; block < blocks + count; block++) {
		int whole = block->bits / 8, rest = block->bits % 8;

		if (memcmp(bytes, block->start, (size_t)whole) == 0 &&
		    (!rest || (bytes[whole] ^ block->start[whole]) >> (8 - rest) == 0))
			return true;
	}
	return false;
}

static struct in6_addr map_ipv4(struct in_addr plain)
{
	struct in6_addr mapped;

	memcpy(mapped.s6_addr, mapped_ipv4.start, sizeof(mapped));
	mapped.s6_addr32[3] = plain.s_addr;
	return mapped;
}

bool address_parse(const char *text, struct in6_addr *address)
{
	struct in_addr plain;

	if (inet_pton(AF_INET, text, &plain) != 1)
		return inet_pton(AF_INET6, text, address) == 1;
	*address = map_ipv4(plain);
	return true;
}

bool address_is_public(const struct in6_addr *address)
{
	const uint8_t *bytes = address->s6_addr;

	if (in_blocks(bytes, &mapped_ipv4, 1) || in_blocks(bytes, &translated_ipv4, 1))
		return !in_blocks(bytes + 12, special_ipv4, COUNT(special_ipv4));
	return in_blocks(bytes, &global_unicast, 1) &&
	       !in_blocks(bytes, special_ipv6, COUNT(special_ipv6));
}

static bool from_socket(const struct sockaddr *given, struct in6_addr *address)
{
	const void *any = given;

	if (given && given->sa_family == AF_INET)
		*address = map_ipv4(((const struct sockaddr_in *)any)->sin_addr);
	else if (given && given->sa_family == AF_INET6)
		*address = ((const struct sockaddr_in6 *)any)->sin6_addr;
	else
		return false;
	return true;
}

/*
 * Compares at most 64 bits of an IPv6 prefix, because an address from DHCPv6 comes with a prefix of
 * 128 bits although its link has one of 64.
 */
static bool in_subnet(const struct in6_addr *address, const struct sockaddr *member,
		      const struct sockaddr *netmask)
{
	struct in6_addr start, mask;
	bool is_ipv4;

	if (!from_socket(member, &start))
		return false;
	is_ipv4 = member->sa_family == AF_INET;
	if (is_ipv4 != IN6_IS_ADDR_V4MAPPED(address))
		return false;
	if (!from_socket(netmask, &mask))
		memset(&mask, 0xff, sizeof(mask));
	for (size_t i = 0; i < (is_ipv4 ? sizeof(mask) : sizeof(mask) / 2); i++)
		if ((address->s6_addr[i] ^ start.s6_addr[i]) & mask.s6_addr[i])
			return false;
	return true;
}

bool address_is_on_link(const struct in6_addr *address, const struct ifaddrs *interfaces)
{
	struct in6_addr plain = *address;

	if (in_blocks(address->s6_addr, &translated_ipv4, 1))
		plain = map_ipv4((struct in_addr){ address->s6_addr32[3] });
	for (const struct ifaddrs *one = interfaces; one; one = one->ifa_next)
		if (in_subnet(&plain, one->ifa_addr, one->ifa_netmask) ||
		    ((one->ifa_flags & IFF_POINTOPOINT) &&
		     in_subnet(&plain, one->ifa_dstaddr, one->ifa_netmask)))
			return true;
	return false;
}

bool address_is_local(const struct in6_addr *address)
{
	struct ifaddrs *all;
	bool found;

	if (getifaddrs(&all) < 0)
		return true;
	found = address_is_on_link(address, all);
	freeifaddrs(all);
	return found;
}
