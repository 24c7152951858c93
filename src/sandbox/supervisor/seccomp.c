#include "supervisor/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__) && !defined(__ILP32__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#else
#error "the system call filter knows only x86-64 and AArch64"
#endif

/* futex_requeue, of Linux 6.7. Later calls get ENOSYS, as they would from an older kernel. */
#define LAST_REVIEWED_CALL 456
#define X32_CALL_BIT 0x40000000U

#define NAMESPACE_FLAGS                                                                            \
	(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |             \
	 CLONE_NEWPID | CLONE_NEWNET)

/* The bits of any type past SOCK_RAW. With protocol 0, those types stand for SCTP and DCCP. */
#define RARE_SOCKET_TYPES 0xcU

#define ALLOW_CALL SECCOMP_RET_ALLOW
#define FAIL_CALL(number) (SECCOMP_RET_ERRNO | (number))

/* clang-format off */
static const uint32_t forbidden_calls[] = {
	/* Mounts and namespaces */
	SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_open_tree, SYS_move_mount,
	SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick, SYS_mount_setattr, SYS_setns,
	SYS_name_to_handle_at, SYS_open_by_handle_at,
	/* Common parts of kernel exploits, and interfaces that no namespace isolates */
	SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_add_key, SYS_request_key, SYS_keyctl,
	SYS_fanotify_init, SYS_syslog, SYS_kcmp, SYS_pidfd_getfd, SYS_process_madvise,
	SYS_move_pages, SYS_migrate_pages,
	/* The machine */
	SYS_init_module, SYS_finit_module, SYS_delete_module, SYS_kexec_load, SYS_kexec_file_load,
	SYS_reboot, SYS_swapon, SYS_swapoff, SYS_acct, SYS_quotactl, SYS_quotactl_fd, SYS_vhangup,
#ifdef __x86_64__
	SYS_iopl, SYS_ioperm, SYS_modify_ldt, SYS_uselib,
#endif
};
/* clang-format on */

/*
 * These fail with ENOSYS, so that libraries fall back to older calls. clone3 is here because a
 * filter cannot read its flags.
 */
static const uint32_t absent_calls[] = { SYS_clone3, SYS_io_uring_setup, SYS_io_uring_enter,
					 SYS_io_uring_register };

/*
 * fallocate could fill a disk between two measurements of the tree. Without it, libc writes the
 * blocks instead.
 */
static const uint32_t unsupported_calls[] = { SYS_fallocate };

/*
 * Typing into a terminal; changing its line discipline, which has the host load a module; and
 * FS_IOC_RESVSP, RESVSP64 and ZERO_RANGE, which are fallocate.
 */
static const uint32_t forbidden_ioctls[] = { TIOCSTI,    TIOCLINUX,  TIOCSETD,
					     0x40305828, 0x4030582a, 0x40305839 };

static const uint32_t internet_protocols[] = { 0, IPPROTO_TCP, IPPROTO_UDP, IPPROTO_ICMP,
					       IPPROTO_ICMPV6 };

static const uint32_t parser_calls[] = { SYS_read,   SYS_write,  SYS_brk,        SYS_mmap,
					 SYS_mremap, SYS_munmap, SYS_exit_group, SYS_sigaltstack };

/* Short enough for any jump to fit in its eight bits. */
struct filter {
	struct sock_filter code[256];
	unsigned short len;
};

static void filter_put(struct filter *filter, int code, uint32_t value, size_t yes, size_t no)
{
	if (filter->len == COUNT(filter->code))
		abort();
	filter->code[filter->len++] =
		(struct sock_filter){ (uint16_t)code, (uint8_t)yes, (uint8_t)no, value };
}

static void filter_return(struct filter *filter, uint32_t action)
{
	filter_put(filter, BPF_RET | BPF_K, action, 0, 0);
}

static void filter_load(struct filter *filter, size_t offset)
{
	filter_put(filter, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0, 0);
}

/* Only the low half: the kernel ignores the rest of an int, so the filter has to as well. */
static void filter_load_argument(struct filter *filter, size_t index)
{
	filter_load(filter, offsetof(struct seccomp_data, args) + index * sizeof(uint64_t));
}

static void filter_return_if(struct filter *filter, int test, uint32_t value, uint32_t action)
{
	filter_put(filter, BPF_JMP | test | BPF_K, value, 0, 1);
	filter_return(filter, action);
}

static void filter_return_if_any(struct filter *filter, const uint32_t *values, size_t count,
				 uint32_t action)
{
	for (size_t i = 0; i < count; i++)
		filter_put(filter, BPF_JMP | BPF_JEQ | BPF_K, values[i], count - 1 - i,
			   i + 1 == count);
	filter_return(filter, action);
}

/* What is put between these two runs only if the loaded value is `one` or `another`. */
static size_t filter_begin_case(struct filter *filter, uint32_t one, uint32_t another)
{
	if (one != another)
		filter_put(filter, BPF_JMP | BPF_JEQ | BPF_K, one, 1, 0);
	filter_put(filter, BPF_JMP | BPF_JEQ | BPF_K, another, 0, 0);
	return filter->len;
}

static void filter_end_case(struct filter *filter, size_t start, uint32_t otherwise)
{
	filter_return(filter, otherwise);
	filter->code[start - 1].jf = (uint8_t)(filter->len - start);
}

/* Another ABI numbers its calls differently. Leaves the call's number loaded. */
static void filter_architecture(struct filter *filter)
{
	filter_load(filter, offsetof(struct seccomp_data, arch));
	filter_put(filter, BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCH, 1, 0);
	filter_return(filter, SECCOMP_RET_KILL_PROCESS);
	filter_load(filter, offsetof(struct seccomp_data, nr));
	/* A debugger skips a call by making its number negative. */
	filter_return_if(filter, BPF_JGT, INT32_MAX, FAIL_CALL(ENOSYS));
	filter_return_if(filter, BPF_JGE, X32_CALL_BIT, SECCOMP_RET_KILL_PROCESS);
}

/* Some families, such as AF_VSOCK, reach out of a network namespace. */
static void filter_sockets(struct filter *filter)
{
	size_t call = filter_begin_case(filter, SYS_socket, SYS_socketpair), family;

	filter_load_argument(filter, 0);
	filter_return_if(filter, BPF_JEQ, AF_UNIX, ALLOW_CALL);

	family = filter_begin_case(filter, AF_INET, AF_INET6);
	filter_load_argument(filter, 1);
	filter_return_if(filter, BPF_JSET, RARE_SOCKET_TYPES, FAIL_CALL(EPROTONOSUPPORT));
	filter_load_argument(filter, 2);
	filter_return_if_any(filter, internet_protocols, COUNT(internet_protocols), ALLOW_CALL);
	filter_end_case(filter, family, FAIL_CALL(EPROTONOSUPPORT));

	family = filter_begin_case(filter, AF_NETLINK, AF_NETLINK);
	filter_load_argument(filter, 2);
	filter_return_if(filter, BPF_JEQ, NETLINK_ROUTE, ALLOW_CALL);
	filter_end_case(filter, family, FAIL_CALL(EPROTONOSUPPORT));

	filter_end_case(filter, call, FAIL_CALL(EAFNOSUPPORT));
}

static void filter_arguments(struct filter *filter)
{
	size_t call = filter_begin_case(filter, SYS_ioctl, SYS_ioctl);

	filter_load_argument(filter, 1);
	filter_return_if_any(filter, forbidden_ioctls, COUNT(forbidden_ioctls), FAIL_CALL(EPERM));
	filter_end_case(filter, call, ALLOW_CALL);

	call = filter_begin_case(filter, SYS_clone, SYS_unshare);
	filter_load_argument(filter, 0);
	filter_return_if(filter, BPF_JSET, NAMESPACE_FLAGS | CLONE_NEWTIME, FAIL_CALL(EPERM));
	filter_end_case(filter, call, ALLOW_CALL);

	/*
	 * Having init's uid is enough to lower its resource limits, although its capability
	 * protects it from other such calls.
	 */
	call = filter_begin_case(filter, SYS_prlimit64, SYS_prlimit64);
	filter_load_argument(filter, 0);
	filter_return_if(filter, BPF_JEQ, 1, FAIL_CALL(EPERM));
	filter_end_case(filter, call, ALLOW_CALL);
}

static int filter_install(struct filter *filter, struct error *err)
{
	struct sock_fprog program = { filter->len, filter->code };

	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
		return error_sys(err, "cannot install a seccomp filter");
	return 0;
}

int seccomp_confine(struct error *err)
{
	struct filter filter = { .len = 0 };

	filter_architecture(&filter);
	filter_return_if(&filter, BPF_JGT, LAST_REVIEWED_CALL, FAIL_CALL(ENOSYS));
	filter_arguments(&filter);
	filter_sockets(&filter);
	filter_return_if_any(&filter, forbidden_calls, COUNT(forbidden_calls), FAIL_CALL(EPERM));
	filter_return_if_any(&filter, absent_calls, COUNT(absent_calls), FAIL_CALL(ENOSYS));
	filter_return_if_any(&filter, unsupported_calls, COUNT(unsupported_calls),
			     FAIL_CALL(EOPNOTSUPP));
	filter_return(&filter, ALLOW_CALL);
	return filter_install(&filter, err);
}

int seccomp_allow_only(const uint32_t *calls, size_t count, struct error *err)
{
	struct filter filter = { .len = 0 };

	filter_architecture(&filter);
	filter_return_if_any(&filter, calls, count, ALLOW_CALL);
	filter_return(&filter, SECCOMP_RET_KILL_PROCESS);
	return filter_install(&filter, err);
}

int seccomp_confine_parser(struct error *err)
{
	return seccomp_allow_only(parser_calls, COUNT(parser_calls), err);
}
