#include "unit.h"

#include <net/if.h>
#include <netdb.h>

#include "base/mem.h"
#include "supervisor/address.h"

static void expect_public(const char *const *texts, size_t count, bool public)
{
	for (size_t i = 0; i < count; i++) {
		struct in6_addr address;

		assert_true(address_parse(texts[i], &address));
		if (address_is_public(&address) != public)
			fail_msg("%s is taken to be %s", texts[i], public ? "private" : "public");
	}
}

/* clang-format off */
TEST(special_addresses_are_not_public)
{
	static const char *const texts[] = {
		"0.0.0.0", "0.255.255.255", "10.0.0.0", "10.255.255.255", "100.64.0.0",
		"100.127.255.255", "127.0.0.1", "127.255.255.255", "168.63.129.16", "169.254.0.0",
		"169.254.255.255", "172.16.0.0", "172.31.255.255", "192.0.0.1", "192.0.2.1",
		"192.88.99.1", "192.168.0.0", "192.168.255.255", "198.18.0.0", "198.19.255.255",
		"198.51.100.1", "203.0.113.1", "224.0.0.0", "255.255.255.255",
		"::", "::1", "fc00::1", "fd00::1", "fe80::1", "fec0::1", "ff02::1", "2001:db8::1",
		"3fff::1",
	};

	expect_public(texts, COUNT(texts), false);
}

TEST(nor_are_their_disguises)
{
	static const char *const texts[] = {
		"::ffff:127.0.0.1", "::ffff:a00:1", "::10.0.0.1", "64:ff9b::10.0.0.1",
		"64:ff9b:1::1", "2002:a00:1::", "2001::1",
	};

	expect_public(texts, COUNT(texts), false);
}

TEST(their_neighbours_are)
{
	static const char *const texts[] = {
		"1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0",
		"126.255.255.255", "128.0.0.0", "169.253.255.255", "169.255.0.0", "172.15.255.255",
		"172.32.0.0", "192.167.255.255", "192.169.0.0", "198.17.255.255", "198.20.0.0",
		"223.255.255.255", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2001:200::", "2003::",
	};

	expect_public(texts, COUNT(texts), true);
}
/* clang-format on */

static struct addrinfo *numeric(const char *text)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *found = NULL;

	assert_int_equal(getaddrinfo(text, NULL, &hints, &found), 0);
	return found;
}

/* A `peer` makes the link point-to-point. */
static bool on_link(const char *text, const char *own, const char *mask, const char *peer)
{
	struct addrinfo *parts[] = { numeric(own), numeric(mask), numeric(peer ? peer : own) };
	struct ifaddrs link = { .ifa_flags = peer ? IFF_POINTOPOINT : 0,
				.ifa_addr = parts[0]->ai_addr,
				.ifa_netmask = parts[1]->ai_addr,
				.ifa_dstaddr = parts[2]->ai_addr };
	struct ifaddrs without_address = { .ifa_next = &link };
	struct in6_addr address;
	bool found;

	assert_true(address_parse(text, &address));
	found = address_is_on_link(&address, &without_address);
	for (size_t i = 0; i < COUNT(parts); i++)
		freeaddrinfo(parts[i]);
	return found;
}

TEST(neighbours_are_on_the_link)
{
	assert_true(on_link("11.0.1.255", "11.0.0.1", "255.255.254.0", NULL));
	assert_false(on_link("11.0.2.0", "11.0.0.1", "255.255.254.0", NULL));
	assert_true(on_link("64:ff9b::11.0.0.2", "11.0.0.1", "255.255.254.0", NULL));
	assert_false(on_link("2003::ffff:11.0.0.2", "11.0.0.1", "255.255.254.0", NULL));
	assert_true(on_link("11.0.0.1", "11.0.0.1", "255.255.255.255", "12.0.0.1"));
	assert_true(on_link("12.0.0.1", "11.0.0.1", "255.255.255.255", "12.0.0.1"));
	assert_false(on_link("12.0.0.2", "11.0.0.1", "255.255.255.255", "12.0.0.1"));
}

TEST(an_ipv6_link_is_at_least_64_bits_wide)
{
	const char *single = "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff";

	assert_true(on_link("2003:0:0:1:8000::2", "2003:0:0:1::1", single, NULL));
	assert_false(on_link("2003::1", "2003:0:0:1::1", single, NULL));
	assert_true(on_link("2003::1", "2003:0:0:1::1", "ffff:ffff:ffff::", NULL));
	assert_false(on_link("11.0.0.1", "::1", single, NULL));
}

TEST(loopback_is_our_own)
{
	struct in6_addr address;

	assert_true(address_parse("127.0.0.1", &address) && address_is_local(&address));
	assert_true(address_parse("224.0.0.9", &address) && !address_is_local(&address));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(special_addresses_are_not_public),
		cmocka_unit_test(nor_are_their_disguises),
		cmocka_unit_test(their_neighbours_are),
		cmocka_unit_test(neighbours_are_on_the_link),
		cmocka_unit_test(an_ipv6_link_is_at_least_64_bits_wide),
		cmocka_unit_test(loopback_is_our_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
