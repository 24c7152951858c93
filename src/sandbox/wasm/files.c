#include "wasm/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/walk.h"

/* A call, and the entry that it names. The functions that take one fail with errno. */
struct target {
	struct root *root;
	const struct call *call;
	int parent;
	const char *name;
	struct buf *result;
};

static int refuse(int number)
{
	errno = number;
	return -1;
}

static int open_inside(int dir, const char *path, int flags, mode_t mode)
{
	struct open_how how = { (uint64_t)(flags | O_CLOEXEC), mode,
				RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, dir, path, &how, sizeof(how));
}

/* A command may have left a FIFO there, which must not hold us up. */
static int open_regular(const struct target *target, int flags, struct stat *status)
{
	auto_close int fd = open_inside(target->parent, target->name, flags | O_NONBLOCK, 0);

	if (fd < 0 || fstat(fd, status) < 0)
		return errno == ENXIO ? refuse(EINVAL) : -1;
	if (!S_ISREG(status->st_mode))
		return refuse(S_ISDIR(status->st_mode) ? EISDIR : EINVAL);
	return steal_fd(&fd);
}

static int stat_target(const struct target *target, struct stat *status)
{
	return fstatat(target->parent, target->name, status, AT_SYMLINK_NOFOLLOW);
}

static int give_to_owner(const struct target *target)
{
	const struct identity *owner = &target->root->owner;

	if (!owner->separate)
		return 0;
	return fchownat(target->parent, target->name, owner->uid, owner->gid, AT_SYMLINK_NOFOLLOW);
}

/* What a file of this size counts for, as walk_fits() measures. */
static int64_t cost(int64_t size)
{
	return MAX(roundup(size, WALK_LEAST_BYTES), WALK_LEAST_BYTES);
}

static int charge_new_entry(const struct target *target, int64_t size)
{
	struct stat status;

	if (stat_target(target, &status) == 0)
		return refuse(EEXIST);
	return errno == ENOENT && root_charge(target->root, cost(size)) ? 0 : -1;
}

static char kind_of(mode_t mode)
{
	return "?fdl"[S_ISREG(mode) ? 1 : S_ISDIR(mode) ? 2 : S_ISLNK(mode) ? 3 : 0];
}

/* Gives "KIND INODE MODE MILLISECONDS SIZE". */
static int do_stat(const struct target *target)
{
	struct stat status;

	if (stat_target(target, &status) < 0)
		return -1;
	buf_printf(target->result, "%c %ju %u %jd%03ld %jd", kind_of(status.st_mode),
		   (uintmax_t)status.st_ino, status.st_mode & ALLPERMS,
		   (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec / 1000000,
		   (intmax_t)status.st_size);
	return 0;
}

/* Passes over `number` entries. Gives KIND NAME NUL for as many of the rest as fit. */
static int do_list(const struct target *target)
{
	auto_dir DIR *dir = walk_open(target->parent, target->name);
	const struct dirent *entry;

	if (!dir)
		return -1;
	for (int64_t i = 0; (entry = walk_next(dir)); i++) {
		struct stat status = { .st_mode = DTTOIF(entry->d_type) };

		if (i < target->call->number)
			continue;
		if (target->result->len + sizeof(entry->d_name) >= CALL_MAX_DATA)
			break;
		if (entry->d_type == DT_UNKNOWN)
			fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
		buf_putc(target->result, kind_of(status.st_mode));
		buf_add(target->result, entry->d_name, strlen(entry->d_name) + 1);
	}
	return 0;
}

static int keep_result(struct buf *result, ssize_t len)
{
	if (len < 0)
		return -1;
	buf_resize(result, result->len + (size_t)len);
	return 0;
}

static int do_readlink(const struct target *target)
{
	char *room = buf_reserve(target->result, PATH_MAX);

	return keep_result(target->result,
			   readlinkat(target->parent, target->name, room, PATH_MAX));
}

/* From the offset `number`. */
static int do_read(const struct target *target)
{
	struct stat status;
	auto_close int fd = open_regular(target, O_RDONLY, &status);
	char *room = buf_reserve(target->result, CALL_MAX_DATA);

	if (fd < 0)
		return -1;
	return keep_result(target->result, pread(fd, room, CALL_MAX_DATA, target->call->number));
}

/* The blocks are reserved first, so that a full disk refuses before anything has changed. */
static int resize(int fd, int64_t size)
{
	if (size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) < 0 && errno != EOPNOTSUPP)
		return -1;
	return ftruncate(fd, size);
}

static int create(const struct target *target, int64_t size)
{
	auto_close int fd = -1;
	int failure;

	if (charge_new_entry(target, size) < 0 ||
	    (fd = open_inside(target->parent, target->name, O_WRONLY | O_CREAT | O_EXCL, 0644)) < 0)
		return -1;
	if (give_to_owner(target) == 0 && resize(fd, size) == 0)
		return 0;
	failure = errno;
	unlinkat(target->parent, target->name, 0);
	return refuse(failure);
}

/* Makes the file exist, with `number` bytes for "write" to fill. */
static int do_allot(const struct target *target)
{
	int64_t size = target->call->number;
	struct stat status;
	auto_close int fd = open_regular(target, O_WRONLY, &status);

	if (fd < 0)
		return errno == ENOENT ? create(target, size) : -1;
	if (!root_charge(target->root, cost(size) - cost(status.st_blocks * 512)))
		return -1;
	return resize(fd, size);
}

/* At the offset `number`. It cannot lengthen the file, and so needs no charge. */
static int do_write(const struct target *target)
{
	const struct call *call = target->call;
	struct stat status;
	auto_close int fd = open_regular(target, O_WRONLY, &status);
	ssize_t written;

	if (fd < 0)
		return -1;
	if (call->number + (int64_t)call->len > status.st_size)
		return refuse(EINVAL);
	written = pwrite(fd, call->data, call->len, call->number);
	return written < 0 ? -1 : (size_t)written < call->len ? refuse(ENOSPC) : 0;
}

/* A deeper tree could not be measured. */
static int do_mkdir(const struct target *target)
{
	int depth = 1;

	for (const char *at = target->call->path; *at; at++)
		depth += *at == '/';
	if (depth >= WALK_MAX_DEPTH)
		return refuse(ENAMETOOLONG);
	if (charge_new_entry(target, 0) < 0 || mkdirat(target->parent, target->name, 0755) < 0)
		return -1;
	return give_to_owner(target);
}

static int do_symlink(const struct target *target)
{
	if (charge_new_entry(target, 0) < 0 ||
	    symlinkat(target->call->data, target->parent, target->name) < 0)
		return -1;
	return give_to_owner(target);
}

static int do_remove(const struct target *target)
{
	if (unlinkat(target->parent, target->name, 0) == 0)
		return 0;
	return errno == EISDIR ? unlinkat(target->parent, target->name, AT_REMOVEDIR) : -1;
}

/* Never a set-id bit. A directory stays open to its owner, who has to measure and remove it. */
static int do_chmod(const struct target *target)
{
	mode_t mode = (mode_t)target->call->number & ACCESSPERMS;
	struct stat status;

	if (stat_target(target, &status) < 0)
		return -1;
	if (S_ISDIR(status.st_mode))
		mode |= S_IRWXU;
	return fchmodat(target->parent, target->name, mode, AT_SYMLINK_NOFOLLOW);
}

static int carry_out(struct root *root, const struct call *call, struct buf *result)
{
	static const struct {
		const char *name;
		int (*action)(const struct target *target);
	} actions[] = {
		{ "stat", do_stat },   { "list", do_list },       { "readlink", do_readlink },
		{ "read", do_read },   { "allot", do_allot },     { "write", do_write },
		{ "mkdir", do_mkdir }, { "symlink", do_symlink }, { "remove", do_remove },
		{ "chmod", do_chmod },
	};
	const char *slash = strrchr(call->path, '/'), *name = slash ? slash + 1 : call->path;
	auto_free char *dir = xasprintf("/%.*s", (int)(name - call->path), call->path);
	auto_close int parent = open_inside(root->fd, dir, O_PATH | O_DIRECTORY, 0);
	const struct target target = { .root = root,
				       .call = call,
				       .parent = parent,
				       .name = name[0] ? name : ".",
				       .result = result };

	if (parent < 0)
		return -1;
	/* The one name that leads out of a directory without being a link. */
	if (streq(name, ".."))
		return refuse(EINVAL);
	for (size_t i = 0; i < COUNT(actions); i++)
		if (streq(actions[i].name, call->name))
			return actions[i].action(&target);
	return refuse(ENOSYS);
}

static void put_refusal(struct buf *answer, int number, const char *reason)
{
	const char *code = strerrorname_np(number);

	buf_resize(answer, 0);
	buf_printf(answer, "%s%c%c%s", code ? code : "EIO", '\0', tolower(reason[0]), reason + 1);
}

void files_answer(struct root *root, const struct call *call, struct buf *answer)
{
	struct error err;

	buf_putc(answer, '\0');
	if (root_open(root, &err) < 0)
		put_refusal(answer, error_is(&err, ERR_TREE_TOO_LARGE) ? ENOSPC : EIO, err.message);
	else if (carry_out(root, call, answer) < 0)
		put_refusal(answer, errno,
			    errno == ENOENT   ? "no such path"
			    : errno == ENOSPC ? "the workspace is full"
					      : strerror(errno));
}
