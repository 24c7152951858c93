#include "supervisor/outer.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io.h"
#include "supervisor/walk.h"

/* Each ends with a dot so that it is followed if it is a symbolic link. */
static const char *const temporary_directories[] = { "/tmp/.", "/var/tmp/.", "/dev/shm/." };

int outer_check(struct error *err)
{
	if (geteuid() != 0)
		return error_set(err, ERR_NO_SANDBOX_USER,
				 "commands cannot be given a uid of their own; run '--confine "
				 "outer' as root");
	return make_directories("/home", 0755, err);
}

int outer_place(const struct shares *shares, struct error *err)
{
	for (size_t i = 0; i < shares->count; i++) {
		const struct share *share = &shares->items[i];

		if (rename(share->source, share->at) < 0)
			return error_sys(err,
					 "cannot move '%s' to '%s', which must be unused and on "
					 "the same file system",
					 share->source, share->at);
	}
	return 0;
}

static void remove_files_of(uid_t uid, const char *path)
{
	auto_dir DIR *dir = walk_open(AT_FDCWD, path);
	const struct dirent *entry;
	struct stat status;

	while (dir && (entry = walk_next(dir)))
		if (fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_uid == uid && unlinkat(dirfd(dir), entry->d_name, 0) < 0)
			walk_remove(dirfd(dir), entry->d_name);
}

void outer_restore(const struct shares *shares, const struct identity *user)
{
	/*
	 * This comes first, since the command may have put something where a directory must go
	 * back.
	 */
	for (size_t i = 0; i < COUNT(temporary_directories); i++)
		remove_files_of(user->uid, temporary_directories[i]);
	for (size_t i = 0; i < shares->count; i++)
		if (access(shares->items[i].source, F_OK) < 0)
			rename(shares->items[i].at, shares->items[i].source);
}
