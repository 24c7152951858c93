#include "wasm/guest.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/process.h"
#include "supervisor/seccomp.h"
#include "wasm/host.h"

/* Sends a call that is a string literal. */
#define TELL(call) tell(call, sizeof(call) - 1)
#define NUL "\0"

/* What make_image.c wrote, aligned for any size of page. */
__asm__(".pushsection .rodata.quickjs, \"a\"\n"
	".balign 65536\n"
	"quickjs_image: .incbin \"" QUICKJS_IMAGE "\"\n"
	"quickjs_image_end:\n"
	".popsection");
extern const char quickjs_image[] __attribute__((visibility("hidden")));
extern const char quickjs_image_end[] __attribute__((visibility("hidden")));

/*
 * The guest may use only its socket, memory, clocks and randomness. It must ask for randomness with
 * syscall(), since glibc 2.41's getrandom() blocks signals the first time that a process calls it.
 */
static const uint32_t guest_calls[] = {
	SYS_read,       SYS_write,     SYS_writev,      SYS_brk,           SYS_mmap,
	SYS_mremap,     SYS_mprotect,  SYS_madvise,     SYS_munmap,        SYS_clock_nanosleep,
	SYS_exit_group, SYS_getrandom, SYS_sigaltstack, SYS_clock_gettime, SYS_restart_syscall,
};

/* The object that prelude.js returned. */
static js_value hooks;

static void tell(const char *call, size_t len)
{
	if (write(HOST_SOCKET, call, len) < 0)
		_exit(1);
}

static js_value call_hook(const char *name, const js_value *arguments, size_t count)
{
	auto_value js_value hook = quickjs_member(hooks, name);

	return quickjs_call(hook, arguments, count);
}

static void on_out_of_memory(void)
{
	TELL("out-of-memory" NUL "0" NUL NUL);
	_exit(1);
}

/* May be called by a signal's handler. */
static void on_crash(void)
{
	TELL("stderr" NUL "0" NUL NUL
	     "InternalError: QuickJS cannot go on; the snippet may have recursed too deeply\n");
	TELL("exit" NUL "1" NUL NUL);
	_exit(1);
}

/* The hook fails only if the stack is full, and the code that is recursing then sees that error. */
static void on_rejection(js_value promise, js_value reason, int handled)
{
	auto_value js_value flag = quickjs_new_number(handled);
	js_value result = call_hook("rejected", (js_value[]){ promise, reason, flag }, 3);

	quickjs_release(&result);
}

int guest_prepare(struct error *err)
{
	static const struct quickjs_host host = { .call = host_call,
						  .rejected = on_rejection,
						  .out_of_memory = on_out_of_memory,
						  .crashed = on_crash };
	size_t len = (uintptr_t)quickjs_image_end - (uintptr_t)quickjs_image;

	return hooks ? 0 : quickjs_restore(&host, quickjs_image, len, &hooks, err);
}

static int confine(int driver)
{
	struct error ignored;

	if (dup2(driver, HOST_SOCKET) < 0)
		return -1;
	process_keep_fds((const int[]){ HOST_SOCKET }, 1);
	close(STDERR_FILENO);
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return seccomp_allow_only(guest_calls, COUNT(guest_calls), &ignored);
}

void guest_main(int driver, const struct step *step)
{
	js_value source, result;

	quickjs_begin(step->memory_bytes);
	if (confine(driver) < 0)
		_exit(1);
	source = quickjs_sure(quickjs_new_buffer(step->input.data, step->input.len));
	result = quickjs_sure(call_hook("start", &source, 1));
	/* The hook sends "exit" when the snippet is over, and the driver then kills us. */
	for (;;) {
		quickjs_release(&result);
		quickjs_run_jobs();
		result = quickjs_sure(call_hook("turn", NULL, 0));
	}
}
