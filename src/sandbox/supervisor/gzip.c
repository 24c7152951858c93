#include "supervisor/gzip.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"

#define GZIP_PROGRAM "/bin/gzip"

static void gzip_exec(int input, int output, const struct identity *identity)
{
	const int kept[] = { STDIN_FILENO, STDOUT_FILENO };
	struct error ignored;

	if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
	    (identity->separate && process_set_host_user(identity, false, &ignored) < 0))
		return;
	process_keep_fds(kept, COUNT(kept));
	execle(GZIP_PROGRAM, "gzip", "-c", (char *)NULL, (char *[]){ NULL });
}

bool gzip_compress(const struct buf *data, const struct identity *identity, struct buf *out)
{
	struct error ignored;
	auto_close int input = make_memory_file(data->data, data->len, &ignored);
	auto_close int output = make_memory_file("", 0, &ignored);
	pid_t pid = input < 0 || output < 0 ? -1 : fork();
	int status;

	if (pid == 0) {
		gzip_exec(input, output, identity);
		_exit(1);
	}
	return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0 &&
	       lseek(output, 0, SEEK_SET) == 0 && read_all(output, out, data->len, &ignored) == 0;
}
