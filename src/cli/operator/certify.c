/* `ranproof certify`: the identities by which a service and its runners know each other. */
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/printer.h"
#include "operator/commands.h"
#include "tunnel/identity.h"

#define DEFAULT_LIFETIME (1825 * DAY)
#define AUTHORITY_LIFETIME (7300 * DAY)

static int make_if_missing(const char *dir, const struct tunnel_identity *authority, enum role role,
			   const char *name, int64_t lifetime, struct error *err)
{
	auto_free char *path = xasprintf("%s/%s.pem", dir, name);
	auto_with(buf_wipe) struct buf text = { 0 };
	bool exists = access(path, F_OK) == 0;

	if (!exists && (identity_issue(authority, role, name, lifetime, &text, err) < 0 ||
			write_file(path, text.data, text.len, 0600, err) < 0))
		return -1;
	printf("%s %s\n", exists ? "kept" : "made", path);
	return 0;
}

static int open_authority(const char *dir, struct tunnel_identity *authority, struct error *err)
{
	auto_free char *path = xasprintf("%s/authority.pem", dir),
		       *service = xasprintf("%s/service.pem", dir);

	if (access(path, F_OK) < 0 && access(service, F_OK) == 0)
		return error_set(
			err, ERR_USAGE,
			"'%s' is missing, and '%s' would not trust a new one; put it back, or use another --dir",
			path, service);
	if (make_directories(dir, 0700, err) < 0 ||
	    make_if_missing(dir, NULL, ROLE_AUTHORITY, "authority", AUTHORITY_LIFETIME, err) < 0 ||
	    identity_load(path, authority, err) < 0)
		return -1;
	if (!certificate_has_role(authority->certificate, ROLE_AUTHORITY))
		return error_set(err, ERR_USAGE, "'%s' is not an authority's identity", path);
	return 0;
}

static int check_names(const struct list *names, struct error *err)
{
	for (size_t i = 0; i < names->len; i++) {
		const char *name = names->items[i];

		if (!config_is_runner_name(name) || streq(name, "service") ||
		    streq(name, "authority"))
			return error_set(
				err, ERR_USAGE,
				"'%s' cannot name a runner; use up to 63 of a-z, 0-9 and -, other than 'service' or 'authority'",
				name);
	}
	return 0;
}

int certify_command(int argc, char **argv, struct error *err)
{
	auto_identity struct tunnel_identity authority = { 0 };
	auto_list struct list names = { 0 };
	auto_free char *dir = NULL;
	int64_t lifetime = DEFAULT_LIFETIME;
	const struct flag flags[] = { { "dir", FLAG_TEXT, &dir },
				      { "lifetime", FLAG_DURATION, &lifetime },
				      { NULL } };

	if (flags_parse(argc, argv, flags, &names, err) < 0 || check_names(&names, err) < 0)
		return -1;
	if (!dir || !names.len)
		return error_set(err, ERR_USAGE,
				 "give --dir and the name of each runner; see --help");
	if (open_authority(dir, &authority, err) < 0 ||
	    make_if_missing(dir, &authority, ROLE_SERVICE, "service", lifetime, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++)
		if (make_if_missing(dir, &authority, ROLE_RUNNER, names.items[i], lifetime, err) <
		    0)
			return -1;
	return 0;
}
