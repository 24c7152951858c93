#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "supervisor/container_init.h"
#include "supervisor/process.h"
#include "supervisor/remedy.h"
#include "supervisor/supervise.h"
#include "supervisor/warm_runner.h"

static const char usage[] =
	"usage: ranproof-supervisor --confine namespaces|outer --scratch DIR [--dir PATH]\n"
	"         [--source PATH | --mirror PATH] [--toolchain DIR[:AT]]... [--hide PATH]...\n"
	"         [--env K=V]... [--path DIR]... [--allow-rlimits] [--lifeline] [--handover]\n"
	"         [--doors DIR] [--isolate-network] [--log] [--keep kept/NAME] < JOB\n"
	"       ranproof-supervisor --attend URL COMMAND... < JOB\n"
	"       ranproof-supervisor --try-user-namespace\n";

static int try_user_namespace(void)
{
	struct error err;

	if (process_try_user_namespace(&err) == 0)
		return 0;
	remedy_append(&err, "");
	fprintf(stderr, "ranproof-supervisor: %s\n", err.message);
	return 1;
}

int main(int argc, char **argv)
{
	const int kept[] = { STDIN_FILENO, STDOUT_FILENO };
	auto_with(flags_release) struct flags flags = { 0 };
	struct error err;

	if (argc == 2 && (streq(argv[1], CONTAINER_FLAG) || streq(argv[1], CONTAINER_MUX_FLAG)))
		container_init_main(streq(argv[1], CONTAINER_MUX_FLAG));
	if (argc == 2 && streq(argv[1], "--try-user-namespace"))
		return try_user_namespace();
	if (argc > 3 && streq(argv[1], WARM_RUNNER_FLAG))
		return warm_runner_main(argv[2], argv + 3);
	if (flags_from_argv(argc, argv, &flags, &err) < 0) {
		fprintf(stderr, "ranproof-supervisor: %s\n%s", err.message, usage);
		return 2;
	}
	/*
	 * Fill any closed standard descriptor, so that no file of ours is mistaken for one, and
	 * close every other descriptor that we inherited.
	 */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return 1;
	process_keep_fds(kept, COUNT(kept));
	signal(SIGCHLD, SIG_DFL);
	return supervise(&flags);
}
