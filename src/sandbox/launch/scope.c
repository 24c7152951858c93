#include "launch/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/cgroup.h"

/* A newer systemd-run expands "$" in arguments unless told not to. An older lacks the flag. */
static const char *const expansion_flags[] = { "--expand-environment=no", "" };

static void add_launcher_words(struct list *words, const char *expansion_flag)
{
	list_add(words, "/usr/bin/env");
	list_addf(words, "XDG_RUNTIME_DIR=/run/user/%u", geteuid());
	list_split(words, "systemd-run --quiet --no-ask-password --collect --scope", " ");
	list_add(words, geteuid() == 0 ? "--system" : "--user");
	list_split(words, expansion_flag, " ");
	list_split(words, "--property Delegate=yes /usr/bin/env -i", " ");
}

/* With no program after it, the last `env` does nothing, and succeeds. */
static bool launcher_works(const struct list *words)
{
	pid_t pid = fork();
	int status = -1;

	if (pid == 0) {
		int null = open("/dev/null", O_RDWR);

		for (int fd = 0; fd <= STDERR_FILENO; fd++)
			if (null < 0 || dup2(null, fd) < 0)
				_exit(1);
		execve(words->items[0], words->items, (char *[]){ NULL });
		_exit(1);
	}
	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status == 0;
}

void scope_add_launcher(struct list *argv, const char *program)
{
	/* `env` would take such a path for a variable. */
	if (strchr(program, '=') || !cgroup_is_undelegated())
		return;
	for (size_t i = 0; i < COUNT(expansion_flags); i++) {
		auto_list struct list words = { 0 };

		add_launcher_words(&words, expansion_flags[i]);
		if (launcher_works(&words)) {
			list_add_all(argv, &words);
			return;
		}
	}
}
