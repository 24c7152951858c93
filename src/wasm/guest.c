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

extern const char wasm_prelude_script[];

/* Its socket, memory, time and randomness. */
static const uint32_t guest_calls[] = {
	SYS_read,       SYS_write,     SYS_writev,      SYS_brk,           SYS_mmap,
	SYS_mremap,     SYS_mprotect,  SYS_madvise,     SYS_munmap,        SYS_clock_nanosleep,
	SYS_exit_group, SYS_getrandom, SYS_sigaltstack, SYS_clock_gettime, SYS_restart_syscall,
};

/* What prelude.js returns. */
static struct {
	js_value start, turn, rejected;
} hooks;

static bool is_guest;

/* Until then there is nobody to tell, and the fault is ours rather than a snippet's. */
static void tell(const char *call, size_t len)
{
	if (!is_guest)
		abort();
	if (write(HOST_SOCKET, call, len) < 0)
		_exit(1);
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
	     "InternalError: the engine cannot go on; the snippet may have recursed too deeply\n");
	TELL("exit" NUL "1" NUL NUL);
	_exit(1);
}

/* The hook fails only for want of stack, and then whoever is recursing hears of the rejection. */
static void on_rejection(js_value promise, js_value reason, int handled)
{
	auto_value js_value flag = quickjs_new_number(handled);
	js_value result = quickjs_call(hooks.rejected, (js_value[]){ promise, reason, flag }, 3);

	quickjs_release(&result);
}

static void run_prelude(void)
{
	auto_value js_value prelude = quickjs_sure(quickjs_evaluate(
		wasm_prelude_script, strlen(wasm_prelude_script), "prelude.js", QUICKJS_SCRIPT));
	auto_value js_value lookup = quickjs_new_function("lookup");
	auto_value js_value result = quickjs_sure(quickjs_call(prelude, &lookup, 1));

	hooks.start = quickjs_member(result, "start");
	hooks.turn = quickjs_member(result, "turn");
	hooks.rejected = quickjs_member(result, "rejected");
}

int guest_prepare(struct error *err)
{
	static const struct quickjs_host host = { host_call, on_rejection, on_out_of_memory,
						  on_crash };

	(void)err;
	if (!hooks.start) {
		quickjs_start(&host);
		run_prelude();
	}
	return 0;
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

	is_guest = true;
	quickjs_begin(step->memory_bytes);
	if (confine(driver) < 0)
		_exit(1);
	source = quickjs_sure(quickjs_new_buffer(step->input.data, step->input.len));
	result = quickjs_sure(quickjs_call(hooks.start, &source, 1));
	/* Some turn sends "exit", and the driver then kills us. */
	for (;;) {
		quickjs_release(&result);
		quickjs_run_jobs();
		result = quickjs_sure(quickjs_call(hooks.turn, NULL, 0));
	}
}
