/* Writing what GitHub gives out only once. */
#include "setup/setup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/id.h"
#include "base/io.h"
#include "cli/command.h"
#include "cli/printer.h"

#define ROOM 8192

/* Root sets up for the service's user, who is the folder's owner or is in its group. */
static int share_as_folder(int fd, const char *dir, struct error *err)
{
	struct stat folder;

	if (!dir || geteuid() != 0 || stat(dir, &folder) < 0 || folder.st_mode & S_IWOTH)
		return 0;
	if (fchown(fd, folder.st_uid, folder.st_gid) < 0 ||
	    (folder.st_uid == 0 && folder.st_gid != 0 && !(folder.st_mode & S_IRWXO) &&
	     fchmod(fd, 0640) < 0))
		return error_sys(err, "cannot give a file to the owner of '%s'", dir);
	return 0;
}

static int create(const char *path, const char *dir, const char *data, size_t len,
		  struct error *err)
{
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_sys(err, "cannot create '%s'", path);
	if (share_as_folder(fd, dir, err) < 0 || write_all(fd, data, len, err) < 0 ||
	    (fsync(fd) < 0 && error_sys(err, "cannot write '%s'", path))) {
		unlink(path);
		return -1;
	}
	return 0;
}

static int check_free(const struct setup *setup, const char *path, struct error *err)
{
	static const char filler[ROOM];
	struct stat status;

	if (lstat(path, &status) == 0)
		return error_set(
			err, ERR_USAGE,
			"'%s' exists, and is never overwritten; move it, or give --config a file in another folder",
			path);
	if (create(path, setup->dir, filler, sizeof(filler), err) < 0)
		return error_set(err, ERR_USAGE,
				 "%s; give --config a file in a folder that you can write to",
				 err->message);
	return unlink(path) < 0 ? error_sys(err, "cannot remove '%s'", path) : 0;
}

int setup_check_room(const struct setup *setup, struct error *err)
{
	if (check_free(setup, setup->key_file, err) < 0)
		return -1;
	return setup->poll ? 0 : check_free(setup, setup->secret_file, err);
}

int setup_keep_secret(const struct setup *setup, char **path, const char *text, struct error *err)
{
	const char *dirs[] = { setup->dir, environment("HOME"), "/var/tmp" };
	const char *slash = strrchr(*path, '/');
	auto_free char *tag = random_hex(4);

	if (create(*path, setup->dir, text, strlen(text), err) == 0)
		return 0;
	print_note("%s", err->message);
	for (size_t i = 0; i < COUNT(dirs); i++) {
		auto_free char *other = dirs[i] ? xasprintf("%s/ranproof-%s-%s", dirs[i], tag,
							    slash ? slash + 1 : *path)
						: NULL;

		if (other && create(other, i ? NULL : setup->dir, text, strlen(text), err) == 0) {
			print_note("wrote '%s' instead", other);
			replace_string(path, other);
			return 0;
		}
	}
	return error_set(
		err, ERR_SYSTEM,
		"%s; the App exists, so make it a new key and webhook secret in its settings, from %s",
		err->message, json_text_at(setup->app, "html_url"));
}
