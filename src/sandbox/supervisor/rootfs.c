#include "supervisor/rootfs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "supervisor/inside.h"
#include "supervisor/mount.h"
#include "supervisor/walk.h"
#include "wire/job.h"

/*
 * The new root is built in a tmpfs that is mounted here, and is the working directory meanwhile.
 * Any directory of the host would do.
 */
#define NEW_ROOT "/tmp"

#define ROOT_FLAGS (MS_RDONLY | MS_NOSUID | MS_NODEV)
#define TMPFS_OPTIONS "mode=1777,size=25%,nr_inodes=1m"

/* Links into /usr on most systems, and directories on the rest. */
static const char *const system_roots[] = { "/bin", "/sbin", "/lib", "/lib32", "/lib64" };

/* Names in /etc that toolchains need, and that hold no secrets. */
static const char *const etc_patterns[] = {
	"alternatives",
	"ca-certificates",
	"crypto-policies",
	"debian_version",
	"fonts",
	"java",
	"java-*",
	"ld.so.cache",
	"ld.so.conf*",
	"mime.types",
	"mono",
	"os-release",
	"php",
	"protocols",
	"R",
	"services",
};

/* These are named singly because files beside them hold private keys and Maven's passwords. */
static const char *const etc_paths[] = {
	"/etc/ssl/certs",        "/etc/ssl/cert.pem",
	"/etc/ssl/openssl.cnf",  "/etc/pki/ca-trust",
	"/etc/pki/java",         "/etc/pki/tls/certs",
	"/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf",
	"/etc/maven/m2.conf",    "/etc/maven/logging",
};

static const char *const devices[] = { "/dev/null",   "/dev/zero",    "/dev/full",
				       "/dev/random", "/dev/urandom", "/dev/tty" };

static const char *const made_directories[] = { "dev", "etc", "run", "var",
						("." MOUNT_EMPTY_DIRECTORY) };

static const char *const made_files[][2] = {
	{ "etc/passwd", "root:x:0:0::/:/bin/false\n"
			"sandbox:x:1000:1000::" SANDBOX_HOME ":/bin/sh\n"
			"nobody:x:65534:65534::/:/bin/false\n" },
	{ "etc/group", "root:x:0:\nsandbox:x:1000:\nnogroup:x:65534:\n" },
	{ "etc/hosts", SANDBOX_HOSTS_FILE },
	{ "etc/hostname", "sandbox\n" },
	{ "etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n" },
};

static const char *const made_links[][2] = {
	{ "dev/fd", "/proc/self/fd" },
	{ "dev/stdin", "/proc/self/fd/0" },
	{ "dev/stdout", "/proc/self/fd/1" },
	{ "dev/stderr", "/proc/self/fd/2" },
	{ "dev/ptmx", "pts/ptmx" },
	{ "etc/mtab", "/proc/self/mounts" },
	{ "var/tmp", "/tmp" },
};

/* Only files that any user may read need covering, since no process in a jail is root. */
static const char *const covered_in_proc[] = {
	"/proc/acpi",      "/proc/asound",        "/proc/bootconfig", "/proc/cmdline",
	"/proc/config.gz", "/proc/interrupts",    "/proc/kallsyms",   "/proc/key-users",
	"/proc/keys",      "/proc/latency_stats", "/proc/modules",    "/proc/scsi",
};

static int make_own_files(struct error *err)
{
	for (size_t i = 0; i < COUNT(made_directories); i++)
		if (make_directories(made_directories[i], 0755, err) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(made_files); i++)
		if (write_file(made_files[i][0], made_files[i][1], strlen(made_files[i][1]), 0644,
			       err) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(made_links); i++)
		if (symlink(made_links[i][1], made_links[i][0]) < 0)
			return error_sys(err, "cannot create '%s'", made_links[i][0]);
	return 0;
}

/* Gives the new root what the host has at `path`. */
static int bind_host_path(const char *path, struct error *err)
{
	return mount_bind(path, path + 1, MOUNT_READ_ONLY, err);
}

static int bind_system_root(const char *path, struct error *err)
{
	char target[PATH_MAX + 1] = "";

	if (readlink(path, target, PATH_MAX) < 0)
		return bind_host_path(path, err);
	return symlink(target, path + 1) < 0 ? error_sys(err, "cannot create '%s'", path) : 0;
}

static bool wanted_from_etc(const char *name)
{
	for (size_t i = 0; i < COUNT(etc_patterns); i++)
		if (name[0] == etc_patterns[i][0] && fnmatch(etc_patterns[i], name, 0) == 0)
			return true;
	return false;
}

static int bind_host_files(struct error *err)
{
	auto_dir DIR *etc = walk_open(AT_FDCWD, "/etc");
	const struct dirent *entry;

	while (etc && (entry = walk_next(etc))) {
		auto_free char *path =
			wanted_from_etc(entry->d_name) ? xasprintf("/etc/%s", entry->d_name) : NULL;

		if (path && bind_host_path(path, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < COUNT(etc_paths); i++)
		if (bind_host_path(etc_paths[i], err) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(system_roots); i++)
		if (bind_system_root(system_roots[i], err) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(devices); i++)
		if (mount_bind(devices[i], devices[i] + 1, MOUNT_ATTR_RDONLY, err) < 0)
			return -1;
	return 0;
}

/* The kernel gives a new /proc only to a namespace that can still see a whole one. */
static int mount_fresh(struct error *err)
{
	if (mount_new("tmpfs", "tmp", MS_NODEV, TMPFS_OPTIONS, err) < 0 ||
	    mount_new("tmpfs", "dev/shm", MS_NODEV, TMPFS_OPTIONS, err) < 0 ||
	    mount_new("devpts", "dev/pts", MS_NOEXEC, "ptmxmode=0666,mode=0620,max=128", err) < 0)
		return -1;
	return mount_new("proc", "proc", MS_NODEV | MS_NOEXEC, "hidepid=invisible", err);
}

static int protect_proc(struct error *err)
{
	/*
	 * Forbid nested user namespaces, as a second defence after the seccomp filter. The setting
	 * applies only within this user namespace.
	 */
	if (write_file("/proc/sys/user/max_user_namespaces", "0", 1, 0, err) < 0 ||
	    mount_bind("/proc/sys", "/proc/sys", MOUNT_READ_ONLY, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(covered_in_proc); i++)
		if (mount_cover(covered_in_proc[i], err) < 0)
			return -1;
	return 0;
}

int rootfs_enter(struct shares *shares, const struct list *hidden, struct error *err)
{
	umask(022);
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return error_set(err, ERR_NO_NAMESPACES, "cannot make mounts private: %s",
				 strerror(errno));
	if (mount_new("tmpfs", NEW_ROOT, MS_NODEV, "mode=755,size=1m", err) < 0)
		return -1;
	if (chdir(NEW_ROOT) < 0)
		return error_sys(err, "cannot enter the new root");
	if (make_own_files(err) < 0 || bind_host_files(err) < 0 || mount_fresh(err) < 0)
		return -1;
	if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
		return error_sys(err, "cannot change to the new root");
	/* Only now can no link on the way to a mount point lead back to the host. */
	if (protect_proc(err) < 0 || shares_attach(shares, hidden, err) < 0)
		return -1;
	if (mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND | ROOT_FLAGS, NULL) < 0)
		return error_sys(err, "cannot make the root read-only");
	return 0;
}
