#include "runner/doors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/message.h"
#include "base/text.h"
#include "base/unix.h"
#include "supervisor/door.h"

char *doors_dir(const struct sandbox_options *options)
{
	return xasprintf("%s/" DOORS_DIR, options->state_dir);
}

void doors_sweep(const struct sandbox_options *options)
{
	auto_free char *dir = doors_dir(options);
	DIR *entries = opendir(dir);
	const struct dirent *entry;
	struct error ignored;

	if (!entries)
		return;
	while ((entry = readdir(entries))) {
		auto_free char *path = xasprintf("%s/%s", dir, entry->d_name);
		auto_close int fd = -1;

		if (unix_connect(path, &fd, &ignored) < 0 && errno == ECONNREFUSED)
			unlink(path);
	}
	closedir(entries);
}

void doors_lend(const struct sandbox_options *options, const char *job_id, int connection)
{
	auto_free char *dir = doors_dir(options), *path = NULL;
	auto_close int door = -1;
	struct error ignored;
	struct stat status;
	bool found;

	if (job_id && made_of(job_id, ALPHANUMERIC "_")) {
		path = xasprintf("%s/%s", dir, job_id);
		door = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	}
	found = door >= 0 && fstat(door, &status) == 0 && S_ISSOCK(status.st_mode);
	message_send(connection, "", 1, &door, found, &ignored);
}
