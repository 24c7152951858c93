#include "unit.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "serve/lockdown.h"

/* Returns 0 if `attempt` succeeds in a child that is locked down, or else its errno. */
static int errno_after_lockdown(long (*attempt)(void))
{
	pid_t pid = fork();
	struct error err;
	int status;

	if (pid == 0) {
		if (lockdown(&err) < 0)
			_exit(255);
		_exit(attempt() < 0 ? errno : 0);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static long try_exec(void)
{
	return execl("/bin/true", "true", (char *)NULL);
}

static long try_unshare(void)
{
	return unshare(CLONE_NEWUSER);
}

static long try_clone(void)
{
	return syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
}

static long try_clone3(void)
{
	return syscall(SYS_clone3, NULL, 0);
}

static void *do_nothing(void *unused)
{
	return unused;
}

static long try_thread(void)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, do_nothing, NULL);
	return errno || pthread_join(thread, NULL) ? -1 : 0;
}

TEST(it_cannot_exec_or_create_a_user_namespace)
{
	assert_int_equal(errno_after_lockdown(try_exec), EPERM);
	assert_int_equal(errno_after_lockdown(try_unshare), EPERM);
	assert_int_equal(errno_after_lockdown(try_clone), EPERM);
	assert_int_equal(errno_after_lockdown(try_clone3), ENOSYS);
}

TEST(it_can_still_start_a_thread)
{
	assert_int_equal(errno_after_lockdown(try_thread), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_cannot_exec_or_create_a_user_namespace),
		cmocka_unit_test(it_can_still_start_a_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
