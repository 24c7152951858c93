#include "wasm/root.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "supervisor/walk.h"

/*
 * These scratch directories have no cgroups, so they must not share a parent with supervisors'
 * ones, whose cgroups a sweep from here would leave behind.
 */
#define SCRATCH_PARENT "snippets"

static const struct cgroup_base no_cgroups;

static int copy_seed(struct root *root, const char *dir, struct error *err)
{
	struct copy copy = { .owner = &root->owner,
			     .channel = root->channel,
			     .deadline = root->deadline,
			     .budget = root->quota };
	auto_close int from = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (from < 0 || stat(root->options->state_dir, &copy.left_out) < 0)
		return error_sys(err, "cannot open '%s'", dir);
	if (copy_directory(&copy, from, ".", root->fd, err) < 0)
		return error_wrap(err, "cannot copy '%s'", dir);
	return 0;
}

static int make_scratch(struct root *root, struct error *err)
{
	auto_free char *parent = xasprintf("%s/" SCRATCH_PARENT, root->options->state_dir);

	if (scratch_create(&root->scratch, parent, err) < 0)
		return -1;
	scratch_sweep(&root->scratch, &no_cgroups);
	/* One level down, so that no mode that the snippet gives its root opens it to others. */
	if (mkdirat(root->scratch.fd, "root", 0755) == 0)
		root->fd = openat(root->scratch.fd, "root", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root->fd < 0)
		return error_sys(err, "cannot make a directory in '%s'", parent);
	root->owner = (struct identity){ geteuid(), getegid() };
	return root->options->dir ? copy_seed(root, root->options->dir, err) : 0;
}

static int use_workspace(struct root *root, struct error *err)
{
	struct stat status;

	root->fd = root->workspace->files;
	if (fstat(root->fd, &status) < 0)
		return error_sys(err, "cannot use the workspace");
	root->owner = (struct identity){ status.st_uid, status.st_gid, status.st_uid != geteuid() };
	return 0;
}

int root_open(struct root *root, struct error *err)
{
	if (!root->opened) {
		root->opened = true;
		root->fd = -1;
		umask(0);
		(root->workspace ? use_workspace : make_scratch)(root, &root->failure);
	}
	if (!root->failure.code[0])
		return 0;
	*err = root->failure;
	return -1;
}

static int64_t measure_room(const struct root *root)
{
	int64_t room = root->quota;

	if (root->workspace)
		return root->workspace->room(root->workspace->context);
	return walk_fits(root->fd, ".", &room) ? room : 0;
}

/*
 * `room` does not grow when files shrink or go, so the tree is measured again before any refusal.
 */
bool root_charge(struct root *root, int64_t bytes)
{
	if (bytes <= 0)
		return true;
	if (bytes > root->room)
		root->room = measure_room(root);
	if (bytes > root->room) {
		errno = ENOSPC;
		return false;
	}
	root->room -= bytes;
	return true;
}

void root_close(struct root *root)
{
	if (root->scratch.path)
		close_fd(&root->fd);
	scratch_remove(&root->scratch, &no_cgroups);
}
