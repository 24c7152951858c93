#include "wire/hosts.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define HOST_MAX_NAME 253
#define HOST_MAX_LABEL 63

/*
 * The last label may not start with a digit: resolvers take "0x7f.1" and "2130706433" for
 * addresses, and an address has only one spelling here.
 */
static bool is_domain_name(const char *name)
{
	for (;;) {
		size_t len = strspn(name, LOWERCASE DIGITS "-_");

		if (len == 0 || len > HOST_MAX_LABEL)
			return false;
		if (name[len] != '.')
			return name[len] == '\0' && !strchr(DIGITS, name[0]);
		name += len + 1;
	}
}

/* Rewrites `name` in the usual form, if it is an address of that family. */
static bool normalize_address(int family, char name[HOST_SIZE])
{
	struct in6_addr address;

	return inet_pton(family, name, &address) == 1 &&
	       inet_ntop(family, &address, name, HOST_SIZE);
}

static bool parse_port_suffix(const char *text, int *port)
{
	int64_t number;

	*port = streq(text, ":*") ? HOST_ANY_PORT : HOST_DEFAULT_PORTS;
	if (!text[0] || *port == HOST_ANY_PORT)
		return true;
	if (text[0] != ':' || text[1] == '0' || !parse_number(text + 1, 65535, &number))
		return false;
	*port = (int)number;
	return true;
}

bool host_pattern_parse(const char *text, struct host *pattern)
{
	bool bracketed = text[0] == '[';
	const char *name = text + bracketed, *domain;
	size_t len = strcspn(name, bracketed ? "]" : ":");

	*pattern = (struct host){ 0 };
	if (len > HOST_MAX_NAME || (bracketed && !name[len]) ||
	    !parse_port_suffix(name + len + bracketed, &pattern->port))
		return false;
	for (size_t i = 0; i < len; i++)
		pattern->name[i] = (char)tolower((unsigned char)name[i]);
	if (bracketed)
		return normalize_address(AF_INET6, pattern->name);
	if (streq(text, "*"))
		pattern->port = HOST_ANY_PORT;
	domain = after_prefix(pattern->name, "*.");
	return streq(pattern->name, "*") || is_domain_name(domain ? domain : pattern->name) ||
	       normalize_address(AF_INET, pattern->name);
}

bool host_parse(const char *text, struct host *host)
{
	return !strchr(text, '*') && host_pattern_parse(text, host);
}

bool host_pattern_valid(const char *pattern)
{
	struct host parsed;

	return host_pattern_parse(pattern, &parsed);
}

static bool port_covers(int outer, int inner)
{
	return outer == inner || outer == HOST_ANY_PORT ||
	       (outer == HOST_DEFAULT_PORTS && (inner == 80 || inner == 443));
}

bool host_covers(const struct host *outer, const struct host *inner)
{
	/* What follows a star is empty or starts with a dot, so it matches whole labels. */
	const char *suffix = after_prefix(outer->name, "*");

	return port_covers(outer->port, inner->port) &&
	       (suffix ? ends_with(inner->name, suffix) : streq(outer->name, inner->name));
}

bool host_pattern_covers(const char *outer, const char *inner)
{
	struct host parsed_outer, parsed_inner;

	return host_pattern_parse(outer, &parsed_outer) &&
	       host_pattern_parse(inner, &parsed_inner) &&
	       host_covers(&parsed_outer, &parsed_inner);
}
