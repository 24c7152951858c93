#include "runner/workspace_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/process.h"
#include "supervisor/remedy.h"
#include "supervisor/walk.h"
#include "wire/entry.h"

/* The kernel gives up on a path with ".." in a link whenever anything is renamed meanwhile. */
#define OPEN_TRIES 64

int files_split(const char *path, struct list *parts, struct error *err)
{
	auto_list struct list all = { 0 };

	list_split(&all, path, "/");
	if (path[0] == '/' || list_has(&all, ".."))
		return error_set(err, ERR_INVALID_PATH,
				 "'%.200s' must be relative to the workspace, and have no '..'",
				 path);
	if (strlen(path) >= PATH_MAX || all.len > WALK_MAX_DEPTH)
		return error_set(err, ERR_INVALID_PATH,
				 "a path may have at most %d bytes and %d parts", PATH_MAX - 1,
				 WALK_MAX_DEPTH);
	for (size_t i = 0; i < all.len; i++)
		if (!streq(all.items[i], "."))
			list_add(parts, all.items[i]);
	return 0;
}

int files_open(const struct workspace_dir *dir, const char *path, int flags)
{
	struct open_how how = { .flags = (unsigned)flags | O_CLOEXEC,
				.resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS };
	int fd, tries = 0;

	do
		fd = (int)syscall(SYS_openat2, dir->files, path[0] ? path : ".", &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++tries < OPEN_TRIES);
	return fd;
}

void files_explain(struct error *err, const char *path)
{
	static const struct {
		int number;
		const struct code *code;
		const char *format;
	} known[] = {
		{ ENOENT, &ERR_NO_SUCH_FILE, "there is no '%.200s' in the workspace" },
		{ ENOTDIR, &ERR_NOT_A_DIRECTORY,
		  "'%.200s', or a parent of it, is not a directory" },
		{ EISDIR, &ERR_NOT_A_FILE, "'%.200s' is a directory" },
		{ ENXIO, &ERR_NOT_A_FILE, "'%.200s' is not a regular file" },
		{ EXDEV, &ERR_OUTSIDE_WORKSPACE, "'%.200s' leads out of the workspace, by a link" },
		{ ELOOP, &ERR_INVALID_PATH, "'%.200s' leads through too many links" },
		{ ENAMETOOLONG, &ERR_INVALID_PATH, "a name in '%.200s' is too long" },
		{ EAGAIN, &ERR_FILE_CHANGED, "'%.200s' keeps changing; try again" },
		{ ENOSPC, &ERR_WORKSPACE_FULL, "the runner's disk has no room for '%.200s'" },
	};

	for (size_t i = 0; i < COUNT(known); i++) {
		if (known[i].number == errno) {
			error_fill(err, *known[i].code, 0, known[i].format, path);
			return;
		}
	}
	error_fill_errno(err, "cannot use '%.200s'", path);
}

static int remove_path(const struct workspace_dir *dir, const char *path, struct error *err)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	auto_free char *parent_path = xstrndup(path, (size_t)(name - path));
	auto_close int parent = files_open(dir, parent_path, O_PATH | O_DIRECTORY);

	if (!name[0])
		return error_set(err, ERR_INVALID_PATH, "name the file or directory to remove");
	if (parent >= 0 &&
	    (unlinkat(parent, name, 0) == 0 || (errno == EISDIR && walk_remove(parent, name))))
		return 0;
	return files_error(err, path);
}

static int act_on_files(const struct workspace_dir *dir, const struct order *order, int connection,
			struct error *err)
{
	auto_list struct list parts = { 0 };
	auto_free char *path = NULL;

	if (files_split(order->path ? order->path : "", &parts, err) < 0)
		return -1;
	path = list_join(&parts, "/");
	if (streq(order->action, "read"))
		return files_send_one(dir, path, order->offset, connection, err);
	if (streq(order->action, "list"))
		return files_send_listing(dir, path, connection, err);
	if (streq(order->action, "export"))
		return files_send_all(dir, connection, err);
	if (streq(order->action, "write"))
		return files_receive(dir, connection, err);
	if (streq(order->action, "remove"))
		return remove_path(dir, path, err);
	return error_set(err, ERR_BAD_JOB, "this runner has no action called '%s'", order->action);
}

static int act(const struct sandbox_options *options, const struct order *order, int connection,
	       struct error *err)
{
	auto_workspace_dir struct workspace_dir dir = { 0 };

	if (streq(order->action, "create"))
		return workspace_dir_create(options, order, err);
	if (streq(order->action, "destroy"))
		return workspace_dir_destroy(options, order, connection, err);
	if (workspace_dir_open(options, order, &dir, err) < 0)
		return -1;
	return act_on_files(&dir, order, connection, err);
}

void workspace_serve(const struct sandbox_options *options, const struct order *order,
		     int connection)
{
	struct error no_override, fault, ignored;
	struct identity identity;
	/*
	 * Root overrides the modes that a command has set. Other users need a user namespace for
	 * that, but can do everything else without one, as on a machine that runs only snippets.
	 */
	bool overrides_modes =
		geteuid() == 0 || identity_choose(&identity, true, &no_override) == 0;
	bool failed = act(options, order, connection, &fault) < 0;

	if (failed && !overrides_modes && error_is(&fault, ERR_SYSTEM)) {
		remedy_append(&no_override, "");
		error_fill(&fault, ERR_SYSTEM, 0,
			   "%s; the runner cannot override a file's mode: %s", fault.message,
			   no_override.message);
	}
	entry_send_end(connection, failed ? &fault : NULL, &ignored);
}
