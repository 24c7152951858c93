/* Sending a workspace's files, which a command may be changing meanwhile. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "runner/workspace_files.h"
#include "supervisor/walk.h"
#include "wire/entry.h"

/* A FIFO would otherwise wait for a writer. */
#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY)

struct download {
	int connection;
	/* Sparse files and hard links can make a small workspace read as a vast one. */
	int64_t budget;
};

static struct entry make_entry(const char *path, const struct stat *status)
{
	mode_t mode = status->st_mode;

	return (struct entry){
		.kind = xstrdup(S_ISREG(mode)   ? ENTRY_FILE
				: S_ISDIR(mode) ? ENTRY_DIRECTORY
				: S_ISLNK(mode) ? ENTRY_LINK
						: ENTRY_OTHER),
		.path = xstrdup(path),
		.size = S_ISREG(mode) ? status->st_size : 0,
		.mode = mode & ACCESSPERMS,
		.modified = MAX(status->st_mtime, 1),
	};
}

/* Sends an entry with no bytes. A link that has gone is passed over. */
static int send_name(int parent, const char *name, const char *path, const struct stat *status,
		     int connection, struct error *err)
{
	auto_entry struct entry entry = make_entry(path, status);
	char target[PATH_MAX + 1] = "";

	if (S_ISLNK(status->st_mode)) {
		if (readlinkat(parent, name, target, PATH_MAX) < 0)
			return 0;
		entry.target = xstrdup(target);
	}
	return entry_send(connection, &entry, err);
}

static int send_file(int fd, const char *path, const struct stat *status, int64_t offset,
		     int connection, struct error *err)
{
	auto_entry struct entry entry = make_entry(path, status);

	if (lseek(fd, MIN(offset, entry.size), SEEK_SET) < 0)
		return files_error(err, path);
	if (entry_send(connection, &entry, err) == 0 &&
	    entry_copy(fd, connection, entry.size - offset, err) == 0)
		return 0;
	/* End the stream, since the peer would take anything more for the rest of the file. */
	shutdown(connection, SHUT_WR);
	return -1;
}

int files_send_one(const struct workspace_dir *dir, const char *path, int64_t offset,
		   int connection, struct error *err)
{
	auto_close int fd = files_open(dir, path, READ_FLAGS);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return files_error(err, path);
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : ENXIO;
		return files_error(err, path);
	}
	return send_file(fd, path, &status, offset, connection, err);
}

int files_send_listing(const struct workspace_dir *dir, const char *path, int connection,
		       struct error *err)
{
	auto_close int fd = files_open(dir, path, O_PATH | O_DIRECTORY);
	auto_dir DIR *listing = fd < 0 ? NULL : walk_open(fd, ".");
	const struct dirent *found;
	struct stat status;

	if (!listing)
		return files_error(err, path);
	while ((found = walk_next(listing)))
		if (fstatat(fd, found->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    send_name(fd, found->d_name, found->d_name, &status, connection, err) < 0)
			return -1;
	return 0;
}

/* Whether a name has gone, or changed its kind, since it was listed. */
static bool has_changed(void)
{
	return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENXIO;
}

static int export_file(struct download *download, int parent, const char *name, const char *path,
		       struct error *err)
{
	auto_close int fd = openat(parent, name, READ_FLAGS | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return has_changed() ? 0 : files_error(err, path);
	if (!S_ISREG(status.st_mode))
		return 0;
	if ((download->budget -= status.st_size) < 0)
		return error_set(
			err, ERR_TOO_LARGE,
			"the files come to more than twice limits.workspace_size; remove some first");
	return send_file(fd, path, &status, 0, download->connection, err);
}

static int export_directory(struct download *download, int parent, const char *name,
			    const char *prefix, int depth, struct error *err)
{
	auto_dir DIR *dir = walk_open(parent, name);
	const struct dirent *found;

	if (!dir)
		return has_changed() ? 0 : files_error(err, prefix);
	if (depth > WALK_MAX_DEPTH)
		return error_set(err, ERR_TOO_LARGE, "directories are nested more than %d deep",
				 WALK_MAX_DEPTH);
	while ((found = walk_next(dir))) {
		const char *each = found->d_name;
		auto_free char *path = xasprintf("%s%s%s", prefix, depth ? "/" : "", each);
		struct stat status;

		if (fstatat(dirfd(dir), each, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		if (S_ISREG(status.st_mode) &&
		    export_file(download, dirfd(dir), each, path, err) < 0)
			return -1;
		if ((S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)) &&
		    send_name(dirfd(dir), each, path, &status, download->connection, err) < 0)
			return -1;
		if (S_ISDIR(status.st_mode) &&
		    export_directory(download, dirfd(dir), each, path, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

int files_send_all(const struct workspace_dir *dir, int connection, struct error *err)
{
	return export_directory(&(struct download){ connection, 2 * dir->max_bytes }, dir->files,
				".", "", 0, err);
}
