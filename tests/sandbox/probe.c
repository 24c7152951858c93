/*
 * Tries things from inside a sandbox, and prints "ok" or the name of the error.
 *
 *   probe call NAME [ARG...]   a system call; an ARG is a number, or else a string
 *   probe filtered NAME        the seccomp filter's own answer to a call, or ENOSYS if it allows it
 *   probe orphanable ARGV...   runs a program for which PR_SET_PDEATHSIG does nothing
 *   probe connect PATH         a Unix socket
 *   probe exchange PATH        sends it standard input, and prints its whole answer first
 *   probe allocate MIB         touches that much memory
 *   probe fork COUNT           keeps that many children at once, and exits 0 regardless
 *   probe dribble COUNT        writes single bytes to each stream in turn
 *   probe nest DEPTH           makes directories within directories
 *   probe i386                 a system call of the 32-bit ABI
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* clang-format off */
#define CALL(name) { #name, SYS_##name }

static const struct {
	const char *name;
	long number;
} calls[] = {
	CALL(add_key), CALL(bpf), CALL(chroot), CALL(clone), CALL(clone3), CALL(fallocate),
	CALL(fsconfig), CALL(fsmount), CALL(fsopen), CALL(fspick), CALL(io_uring_setup), CALL(ioctl),
	CALL(keyctl), CALL(mount), CALL(mount_setattr), CALL(move_mount), CALL(open_tree),
	CALL(perf_event_open), CALL(pivot_root), CALL(prlimit64), CALL(ptrace), CALL(request_key),
	CALL(setns), CALL(setpriority), CALL(socket), CALL(socketpair), CALL(umount2), CALL(unshare),
	CALL(userfaultfd),
};
/* clang-format on */

static long number_of(const char *name, long otherwise)
{
	for (size_t i = 0; name && i < sizeof(calls) / sizeof(calls[0]); i++)
		if (strcmp(name, calls[i].name) == 0)
			return calls[i].number;
	return otherwise;
}

static long call(char **words)
{
	long values[7] = { 0 };

	for (int i = 0; i < 7 && words[i]; i++) {
		char *end;

		values[i] = strtol(words[i], &end, 0);
		if (*end)
			values[i] = (long)words[i];
	}
	values[0] = number_of(words[0], values[0]);
	return syscall(values[0], values[1], values[2], values[3], values[4], values[5], values[6]);
}

/* Adds a filter that takes `action` on the calls whose first argument is `first`. */
static void intercept(unsigned number, unsigned first, unsigned action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(code[0]), code };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
		_exit(2);
}

/* Another filter's error outranks a request for a tracer, which gives ENOSYS when there is none. */
static long filtered(const char *name)
{
	long number = number_of(name, -1);

	intercept((unsigned)number, 0, SECCOMP_RET_TRACE);
	return syscall(number, 0, 0, 0, 0, 0, 0);
}

static long run_orphanable(char **argv)
{
	intercept(SYS_prctl, PR_SET_PDEATHSIG, SECCOMP_RET_ERRNO);
	return execv(argv[0], argv);
}

static long connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? -1 : fd;
}

static long copy_all(int from, int to)
{
	char data[4096];
	ssize_t len;

	while ((len = read(from, data, sizeof(data))) > 0)
		if (write(to, data, (size_t)len) != len)
			return -1;
	return len;
}

static long exchange(const char *path)
{
	int fd = (int)connect_to(path);

	return fd < 0 || copy_all(STDIN_FILENO, fd) < 0 ? -1 : copy_all(fd, STDOUT_FILENO);
}

static long allocate(long mib)
{
	size_t len = (size_t)mib << 20;
	char *memory = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return -1;
	memset(memory, 1, len);
	return 0;
}

static long fork_many(long count)
{
	while (count-- > 0) {
		pid_t pid = fork();

		if (pid < 0)
			return -1;
		if (pid == 0)
			_exit(pause());
	}
	return 0;
}

static long dribble(long count)
{
	for (; count > 0; count--)
		if (write(1, "o", 1) < 0 || sched_yield() < 0 || write(2, "e", 1) < 0)
			return -1;
	return 0;
}

static long nest(long depth)
{
	while (depth-- > 0)
		if (mkdir("d", 0755) < 0 || chdir("d") < 0)
			return -1;
	return 0;
}

static long foreign_getpid(void)
{
	long result = 20;

#ifdef __x86_64__
	__asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
#endif
	return result;
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : "";
	long count = strtol(argument, NULL, 10), result;

	if (strcmp(what, "call") == 0)
		result = call(argv + 2);
	else if (strcmp(what, "filtered") == 0)
		result = filtered(argument);
	else if (strcmp(what, "orphanable") == 0 && argc > 2)
		result = run_orphanable(argv + 2);
	else if (strcmp(what, "connect") == 0)
		result = connect_to(argument);
	else if (strcmp(what, "exchange") == 0)
		result = exchange(argument);
	else if (strcmp(what, "allocate") == 0)
		result = allocate(count);
	else if (strcmp(what, "fork") == 0)
		result = fork_many(count);
	else if (strcmp(what, "dribble") == 0)
		result = dribble(count);
	else if (strcmp(what, "nest") == 0)
		result = nest(count);
	else if (strcmp(what, "i386") == 0)
		result = foreign_getpid();
	else
		return 2;
	puts(result < 0 ? strerrorname_np(errno) : "ok");
	return 0;
}
