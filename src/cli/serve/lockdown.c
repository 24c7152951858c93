#include "serve/lockdown.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OUR_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OUR_ARCH AUDIT_ARCH_AARCH64
#else
#error "only x86-64 and AArch64 are supported"
#endif

#define X32_CALLS 0x40000000

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define REFUSE_IF(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), REFUSE

/* LeakSanitizer stops a process's threads by tracing them. */
#ifdef __SANITIZE_ADDRESS__
#define MAY_TRACE 1
#else
#define MAY_TRACE 0
#endif

int lockdown(struct error *err)
{
	struct sock_filter rules[] = {
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OUR_ARCH, 1, 0),
		REFUSE,
		LOAD(nr),
		REFUSE_IF(BPF_JGE, X32_CALLS),
		REFUSE_IF(BPF_JEQ, SYS_execve),
		REFUSE_IF(BPF_JEQ, SYS_execveat),
		REFUSE_IF(BPF_JEQ, SYS_process_vm_writev),
		REFUSE_IF(BPF_JEQ, MAY_TRACE ? SYS_execve : SYS_ptrace),
		/*
		 * A filter cannot read the flags of clone3. libc uses clone if that seems absent.
		 */
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unshare, 0, 3),
		LOAD(args),
		REFUSE_IF(BPF_JSET, CLONE_NEWUSER),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { COUNT(rules), rules };

	if (prctl(PR_SET_DUMPABLE, MAY_TRACE) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) != 0)
		return error_sys(err, "cannot give up the right to exec");
	return 0;
}
