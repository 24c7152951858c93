#include "cli/project_dir.h"

#include <sys/stat.h>

#include "base/text.h"
#include "cli/command.h"

static bool is_same_file(const struct stat *status, const char *path)
{
	struct stat other;

	return path && stat(path, &other) == 0 && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

int check_project_dir(const char *dir, struct error *err)
{
	auto_free char *home = environment("HOME") ? realpath(environment("HOME"), NULL) : NULL;
	auto_free char *real = realpath(dir, NULL), *prefix = xasprintf("%s/", real ? real : dir);
	struct stat status;

	if (stat(dir, &status) < 0 || !real)
		return error_sys(err, "cannot use '%s'", dir);
	if (!S_ISDIR(status.st_mode))
		return error_set(err, ERR_USAGE, "'%s' is not a directory", dir);
	if (is_same_file(&status, "/") || is_same_file(&status, home) ||
	    (home && after_prefix(home, prefix)))
		return error_set(
			err, ERR_USAGE,
			"refusing to copy '%s' into a sandbox, as it is or holds your home directory; use --dir with a project's",
			real);
	return 0;
}

int check_holds_no_key(const char *dir, const struct config *config, struct error *err)
{
	auto_free char *real = realpath(dir, NULL), *prefix = xasprintf("%s/", real ? real : dir);

	for (size_t i = 0; i < config->key_files.len; i++) {
		auto_free char *key = realpath(config->key_files.items[i], NULL);

		if (key && after_prefix(key, prefix))
			return error_set(
				err, ERR_USAGE,
				"refusing to copy '%s' into a sandbox, as it holds the key '%s'; keep that elsewhere",
				dir, key);
	}
	return 0;
}
