#include "runner/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/tree.h"
#include "supervisor/walk.h"

#define MAX_ID 64
#define LOCK_RETRY_MS 2

/* Workspaces' uids lie above those of supervisors, in the same range that systemd leaves unused. */
#define FIRST_OWNER 0x71000000U
#define OWNERS 0x1000000U
#define NOBODY 65534U

static const char *const parts[] = { JOB_MAIN_TREE TREE_WORKSPACE, JOB_MAIN_TREE TREE_HOME };

static int find_path(const struct sandbox_options *options, const char *id, char **path,
		     struct error *err)
{
	if (!id || strlen(id) > MAX_ID || !made_of(id, ALPHANUMERIC "_"))
		return error_set(err, ERR_BAD_JOB, "a workspace's id is letters, digits and '_'");
	*path = xasprintf("%s/workspaces/%s", options->state_dir, id);
	return 0;
}

int workspace_dir_open(const struct sandbox_options *options, const struct order *order,
		       struct workspace_dir *dir, struct error *err)
{
	struct stat status;

	*dir = (struct workspace_dir){ .fd = -1, .files = -1, .max_bytes = order->max_bytes };
	if (find_path(options, order->workspace, &dir->path, err) < 0)
		return -1;
	dir->fd = open(dir->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir->fd >= 0)
		dir->files = openat(dir->fd, parts[0], O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (dir->files < 0 && errno == ENOENT)
		return error_set(err, ERR_NO_SUCH_WORKSPACE,
				 "the runner has no files for the workspace '%s'; make another",
				 order->workspace);
	if (dir->files < 0 || fstat(dir->files, &status) < 0)
		return error_sys(err, "cannot open '%s'", dir->path);
	dir->uid = status.st_uid;
	dir->gid = status.st_gid;
	return 0;
}

int workspace_dir_lock(const struct workspace_dir *dir, int connection, struct error *err)
{
	while (flock(dir->fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return error_sys(err, "cannot lock '%s'", dir->path);
		if (poll(&(struct pollfd){ connection, POLLRDHUP, 0 }, 1, LOCK_RETRY_MS) > 0)
			return error_set(err, ERR_CANCELLED, "the job was cancelled");
	}
	return 0;
}

int64_t workspace_dir_room(const struct workspace_dir *dir)
{
	int64_t room = dir->max_bytes;

	for (size_t i = 0; i < COUNT(parts); i++)
		if (!walk_fits(dir->fd, parts[i], &room))
			return MIN(room, -1);
	return room;
}

int64_t workspace_cost(int64_t size)
{
	return roundup(MAX(size, 1), WALK_LEAST_BYTES);
}

void workspace_dir_release(struct workspace_dir *dir)
{
	if (dir->path) {
		close_fd(&dir->fd);
		close_fd(&dir->files);
	}
	free(dir->path);
	*dir = (struct workspace_dir){ 0 };
}

/*
 * The workspace's sandboxes will run as `owner`. In a container, root may have no such id to give,
 * and uses nobody's.
 */
static int set_owner(const char *path, uint32_t owner)
{
	if (geteuid() != 0 || chown(path, owner, owner) == 0)
		return 0;
	return errno == EINVAL ? chown(path, NOBODY, NOBODY) : -1;
}

int workspace_dir_create(const struct sandbox_options *options, const struct order *order,
			 struct error *err)
{
	auto_free char *path = NULL;
	uid_t owner;

	if (find_path(options, order->workspace, &path, err) < 0 ||
	    make_directories(path, 0700, err) < 0)
		return -1;
	owner = FIRST_OWNER + text_hash(order->workspace) % OWNERS;
	for (size_t i = 0; i < COUNT(parts); i++) {
		auto_free char *part = xasprintf("%s/%s", path, parts[i]);

		if (mkdir(part, 0755) < 0 || set_owner(part, owner) < 0)
			return error_sys(err, "cannot make '%s'", part);
	}
	return 0;
}

int workspace_dir_destroy(const struct sandbox_options *options, const struct order *order,
			  int connection, struct error *err)
{
	auto_workspace_dir struct workspace_dir dir = { 0 };

	/* An earlier try may have left only a part of it. */
	if (workspace_dir_open(options, order, &dir, err) < 0 &&
	    !error_is(err, ERR_NO_SUCH_WORKSPACE))
		return -1;
	if (dir.fd >= 0 && workspace_dir_lock(&dir, connection, err) < 0)
		return -1;
	return walk_remove(AT_FDCWD, dir.path) ? 0 : error_sys(err, "cannot remove '%s'", dir.path);
}
