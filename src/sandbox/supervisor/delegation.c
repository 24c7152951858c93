#include "supervisor/delegation.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"

#define USER_MANAGER "/user@"

bool delegation_needed(void)
{
	return access("/run/systemd/system", F_OK) == 0;
}

static bool has_mark(const char *dir, const char *name)
{
	char value;

	return getxattr(dir, name, &value, 1) == 1 && value == '1';
}

/*
 * The root of a cgroup namespace has no visible parent, but has the file cgroup.type, which the
 * machine's real root lacks.
 */
static bool is_container_root(const char *dir)
{
	return exists_in(dir, "cgroup.type") && !exists_in(dir, "../cgroup.procs");
}

/* Cuts `dir` back to the innermost unit. False if it lies in none. */
static bool trim_to_unit(char *dir)
{
	for (char *slash; (slash = strrchr(dir, '/')); *slash = '\0')
		if (ends_with(dir, ".scope") || ends_with(dir, ".service"))
			return true;
	return false;
}

/*
 * A user's own systemd sets no extended attribute, but keeps a file for each unit that systemd-run
 * makes.
 */
static bool delegated_by_user(const char *uid, const char *unit)
{
	auto_free char *path = xasprintf("/run/user/%.*s/systemd/transient%s",
					 (int)strcspn(uid, "."), uid, strrchr(unit, '/'));
	auto_buf struct buf text = { 0 };
	struct error ignored;

	return read_file(path, &text, (size_t)1 << 20, &ignored) == 0 &&
	       strstr(buf_text(&text), "\nDelegate=yes\n");
}

bool delegation_granted(const char *dir)
{
	auto_free char *unit = xstrdup(dir);
	const char *manager;
	struct stat status;

	if (!trim_to_unit(unit))
		return is_container_root(dir);
	if (has_mark(unit, "user.delegate") || has_mark(unit, "trusted.delegate"))
		return true;
	manager = strstr(unit, USER_MANAGER);
	if (manager)
		return delegated_by_user(manager + strlen(USER_MANAGER), unit);
	/* An older systemd sets no attribute that a user can read, but chowns what it delegates. */
	return geteuid() != 0 && stat(unit, &status) == 0 && status.st_uid == geteuid();
}
