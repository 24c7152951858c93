#include "supervisor/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"

/* EPERM or EACCES means that a namespace could be created but not used, as under AppArmor. */
static int mount_failed(const char *path, struct error *err)
{
	return error_set(err, errno == EPERM || errno == EACCES ? ERR_NO_NAMESPACES : ERR_SYSTEM,
			 "cannot mount '%s': %s", path, strerror(errno));
}

int mount_copy(const char *path, uint64_t attributes, struct error *err)
{
	struct mount_attr change = { .attr_set = attributes | MOUNT_ATTR_NOSUID,
				     .propagation = MS_PRIVATE };
	auto_close int copy = (int)syscall(SYS_open_tree, AT_FDCWD, path,
					   OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

	if (copy < 0 || syscall(SYS_mount_setattr, copy, "", AT_EMPTY_PATH | AT_RECURSIVE, &change,
				sizeof(change)) < 0)
		return mount_failed(path, err);
	return steal_fd(&copy);
}

static int make_mount_point(const char *at, bool directory, struct error *err)
{
	auto_free char *parent = NULL;

	if (directory)
		return make_directories(at, 0755, err);
	if (mknod(at, S_IFREG | 0644, 0) == 0 || errno == EEXIST)
		return 0;
	parent = xstrndup(at, (size_t)(strrchr(at, '/') - at));
	if (make_directories(parent, 0755, err) < 0)
		return -1;
	return mknod(at, S_IFREG | 0644, 0) < 0 ? error_sys(err, "cannot create '%s'", at) : 0;
}

int mount_attach(int copy, const char *at, struct error *err)
{
	struct stat status;

	if (fstat(copy, &status) < 0)
		return mount_failed(at, err);
	if (make_mount_point(at, S_ISDIR(status.st_mode), err) < 0)
		return -1;
	if (syscall(SYS_move_mount, copy, "", AT_FDCWD, at,
		    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) < 0)
		return mount_failed(at, err);
	return 0;
}

int mount_bind(const char *path, const char *at, uint64_t attributes, struct error *err)
{
	auto_close int copy = -1;

	if (access(path, F_OK) < 0)
		return 0;
	copy = mount_copy(path, attributes, err);
	return copy < 0 ? -1 : mount_attach(copy, at, err);
}

int mount_new(const char *type, const char *at, unsigned long flags, const char *options,
	      struct error *err)
{
	if (make_directories(at, 0755, err) < 0)
		return -1;
	if (mount(type, at, type, flags | MS_NOSUID, options) < 0)
		return mount_failed(type, err);
	return 0;
}

int mount_cover(const char *at, struct error *err)
{
	struct stat status;

	if (stat(at, &status) < 0)
		return 0;
	return mount_bind(S_ISDIR(status.st_mode) ? MOUNT_EMPTY_DIRECTORY : "/dev/null", at,
			  MOUNT_ATTR_RDONLY, err);
}
