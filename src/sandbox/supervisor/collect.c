#include "supervisor/collect.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/step_message.h"

/* Links can make a small tree look endless, which is one reason not to call glob(). */
#define COLLECT_MAX_VISITS 1000000

struct search {
	int messages;
	struct list sent;
	long visits;
	bool gave_up;
};

/*
 * Opens a file. Links may lead anywhere in the jail, but not through /proc to init's descriptors.
 */
static int open_plainly(const char *path)
{
	struct open_how how = { .flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
				.resolve = RESOLVE_NO_MAGICLINKS };
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	auto_free char *real = NULL;

	if (fd >= 0 || errno != ENOSYS)
		return fd;
	/*
	 * gVisor lacks openat2. Resolving the path first is safe, as no process is left to change
	 * it.
	 */
	real = realpath(path, NULL);
	return real ? open(real, (int)how.flags | O_NOFOLLOW) : -1;
}

static void offer_file(struct search *search, const char *path)
{
	auto_close int fd = open_plainly(path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    list_has(&search->sent, path))
		return;
	if (search->sent.len == COLLECT_MAX_FILES) {
		search->gave_up = true;
		return;
	}
	list_add(&search->sent, path);
	step_message_send_file(search->messages, path, &status, fd);
}

static char *path_below(const char *dir, const char *name)
{
	return xasprintf("%s%s%s", dir, !dir[0] || ends_with(dir, "/") ? "" : "/", name);
}

static bool is_real_directory(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* `parts` is what is left of the pattern after `path`, and ends with NULL. */
static void search_below(struct search *search, const char *path, char *const *parts)
{
	bool any_depth = streq(parts[0], "**") && parts[1];
	struct dirent **entries = NULL;
	int count;

	if (!parts[0]) {
		offer_file(search, path);
		return;
	}
	if (!strpbrk(parts[0], "*?[\\")) {
		auto_free char *below = path_below(path, parts[0]);

		search_below(search, below, parts + 1);
		return;
	}
	if (any_depth)
		search_below(search, path, parts + 1);
	count = scandir(path[0] ? path : ".", &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		auto_free struct dirent *entry = entries[i];
		auto_free char *below = path_below(path, entry->d_name);

		search->gave_up |= ++search->visits > COLLECT_MAX_VISITS;
		if (search->gave_up || streq(entry->d_name, ".") || streq(entry->d_name, "..") ||
		    fnmatch(parts[0], entry->d_name, FNM_PERIOD) != 0)
			continue;
		if (!any_depth || is_real_directory(below))
			search_below(search, below, parts + !any_depth);
	}
	free(entries);
}

int collect_files(const struct list *patterns, int messages, struct error *err)
{
	struct search search = { .messages = messages };

	for (size_t i = 0; i < patterns->len; i++) {
		auto_list struct list parts = { 0 };

		list_split(&parts, patterns->items[i], "/");
		if (parts.len)
			search_below(&search, patterns->items[i][0] == '/' ? "/" : "", parts.items);
	}
	list_release(&search.sent);
	if (search.gave_up)
		return error_set(
			err, ERR_COLLECT_INCOMPLETE,
			"the files to collect are more than %d, or lie among more than %d; "
			"narrow the patterns",
			COLLECT_MAX_FILES, COLLECT_MAX_VISITS);
	return 0;
}
