#include "supervisor/child.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"

#define CHILD_CHUNK ((size_t)64 << 10)

static int child_spawn(pid_t *pid, char *const *argv, const posix_spawn_file_actions_t *files)
{
	posix_spawnattr_t attributes;
	sigset_t all, none;
	int fault;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETPGROUP);
	fault = posix_spawnp(pid, argv[0], files, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	return fault;
}

pid_t child_start(char *const *argv, int input, int extra, int *output)
{
	posix_spawn_file_actions_t files;
	int ends[2], fault;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
	if (input >= 0)
		posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
	if (extra >= 0)
		posix_spawn_file_actions_adddup2(&files, extra, STDERR_FILENO + 1);
	fault = child_spawn(&pid, argv, &files);
	posix_spawn_file_actions_destroy(&files);
	close(ends[1]);
	*output = ends[0];
	if (fault)
		close_fd(output);
	return fault ? -1 : pid;
}

bool child_read(int output, struct buf *out)
{
	ssize_t len = read(output, buf_reserve(out, CHILD_CHUNK), CHILD_CHUNK);

	buf_resize(out, out->len + (len > 0 ? (size_t)len : 0));
	return len > 0;
}

bool child_wait(pid_t *pid)
{
	int status;
	bool passed = *pid > 0 && waitpid(*pid, &status, 0) > 0 && status == 0;

	*pid = 0;
	return passed;
}
