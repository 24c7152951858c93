#include "supervisor/remedy.h"

#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"

/*
 * Each row has a file, the text that it starts with if it is the obstacle, and the remedy. The
 * first match wins.
 */
static const char *const namespace_obstacles[][3] = {
	{ "/proc/sys/user/max_user_namespaces", "0\n",
	  "user namespaces are switched off; run `sudo sysctl -w user.max_user_namespaces=15000`" },
	{ "/proc/sys/kernel/unprivileged_userns_clone", "0\n",
	  "user namespaces are for root only; "
	  "run `sudo sysctl -w kernel.unprivileged_userns_clone=1`" },
	{ "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
	  "AppArmor restricts user namespaces; load ranproof's profile, as its package and "
	  "scripts/ranproof do, or run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`" },
	{ "/.dockerenv", "",
	  "Docker forbids namespaces in a container; start it with `docker run --privileged`" },
	{ "/run/.containerenv", "",
	  "Podman forbids namespaces in a container; start it with `podman run --privileged`" },
};

static bool file_starts_with(const char *root, const char *name, const char *start)
{
	auto_free char *path = xasprintf("%s%s", root, name);
	auto_buf struct buf text = { 0 };
	struct error ignored;

	return read_file(path, &text, 65536, &ignored) == 0 && after_prefix(buf_text(&text), start);
}

static const char *namespace_remedy(const char *root)
{
	for (size_t i = 0; i < COUNT(namespace_obstacles); i++)
		if (file_starts_with(root, namespace_obstacles[i][0], namespace_obstacles[i][1]))
			return namespace_obstacles[i][2];
	return "the sandbox needs Linux 5.14 or later, and no seccomp filter or security module "
	       "that forbids namespaces; `unshare -Urmpf --mount-proc true` must work";
}

static const char *cgroup_remedy(const char *root)
{
	if (file_starts_with(root, "/.dockerenv", ""))
		return "start the container as root with `docker run --privileged`";
	if (geteuid() == 0)
		return "start it with `systemd-run --scope -p Delegate=yes`";
	return "start it with `systemd-run --user --scope -p Delegate=yes`";
}

void remedy_append(struct error *err, const char *root)
{
	if (error_is(err, ERR_NO_NAMESPACES))
		error_fill(err, code_from_text(err->code), 0, "%s: %s", err->message,
			   namespace_remedy(root));
	if (error_is(err, ERR_NO_CGROUP))
		error_fill(err, code_from_text(err->code), 0,
			   "%s: memory and process limits need a cgroup; %s, "
			   "or accept weaker limits with --allow-rlimits",
			   err->message, cgroup_remedy(root));
}
