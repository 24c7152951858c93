#include "supervisor/share.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "supervisor/mount.h"
#include "wire/job.h"

/*
 * No toolchain may be mounted in or above these. A mount point in a tree could be a link that an
 * earlier step left there.
 */
static const char *const reserved_places[] = {
	SANDBOX_WORKSPACE, SANDBOX_HOME, SANDBOX_SOURCE, "/proc", "/dev", MOUNT_EMPTY_DIRECTORY
};

struct share *shares_add(struct shares *shares, const char *source, const char *at,
			 struct error *err)
{
	char *real = realpath(source, NULL);
	struct share *share;

	if (!real) {
		error_fill_errno(err, "cannot find '%s'", source);
		return NULL;
	}
	share = append(shares->items, shares->count);
	*share = (struct share){ .source = real, .at = xstrdup(at), .mount = -1 };
	return share;
}

/* The usual spelling of `at`, or NULL if a toolchain may not go there. */
static char *toolchain_place(const char *at)
{
	auto_list struct list parts = { 0 };
	auto_free char *joined = NULL, *place = NULL;

	list_split(&parts, at, "/");
	if (at[0] != '/' || !parts.len || list_has(&parts, ".") || list_has(&parts, ".."))
		return NULL;
	joined = list_join(&parts, "/");
	place = xasprintf("/%s", joined);
	for (size_t i = 0; i < COUNT(reserved_places); i++)
		if (path_within(place, reserved_places[i]) ||
		    path_within(reserved_places[i], place))
			return NULL;
	return steal(place);
}

int shares_add_toolchain(struct shares *shares, const char *text, const char *mounts,
			 struct error *err)
{
	const char *colon = strrchr(text, ':');
	auto_free char *source = colon ? xstrndup(text, (size_t)(colon - text)) : xstrdup(text);
	auto_free char *at = toolchain_place(colon ? colon + 1 : text), *inner = NULL;
	struct share *share;

	if (!at)
		return error_set(
			err, ERR_BAD_TOOLCHAIN,
			"the toolchain '%s' needs an absolute path that is clear of "
			"/workspace, /home/sandbox, /source, /proc and /dev; give one as DIR:AT",
			text);
	share = shares_add(shares, source, at, err);
	if (!share)
		return error_set(err, ERR_BAD_TOOLCHAIN, "%s", err->message);
	/* An overlay would hide what is mounted within. */
	inner = xasprintf(" %s/", share->source);
	share->overlaid = !strstr(mounts, inner);
	return 0;
}

int shares_open(struct shares *shares, struct error *err)
{
	for (size_t i = 0; i < shares->count; i++) {
		struct share *share = &shares->items[i];

		if (share->mount < 0)
			share->mount = mount_copy(
				share->source, share->writable ? MOUNT_ATTR_NODEV : MOUNT_READ_ONLY,
				err);
		if (share->mount < 0)
			return -1;
	}
	return 0;
}

static void idmap_share(const struct share *share, const struct identity *identity)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_IDMAP };
	auto_close int map = -1;
	struct error ignored;
	struct stat status;

	if (fstat(share->mount, &status) == 0)
		map = process_idmap(status.st_uid, status.st_gid, identity, &ignored);
	if (map < 0)
		return;
	change.userns_fd = (uint64_t)map;
	syscall(SYS_mount_setattr, share->mount, "", AT_EMPTY_PATH, &change, sizeof(change));
}

void shares_idmap(const struct shares *shares, const struct identity *identity)
{
	for (size_t i = 0; i < shares->count; i++)
		if (shares->items[i].idmapped)
			idmap_share(&shares->items[i], identity);
}

/*
 * A socket on a read-only mount still takes connections, but not when it is seen through an
 * overlay. If the kernel will not make the overlay, the plain bind mount stays visible.
 */
static void overlay_share(const struct share *share)
{
	auto_free char *layers =
		xasprintf("lowerdir=/proc/self/fd/%d:" MOUNT_EMPTY_DIRECTORY, share->mount);

	mount("overlay", share->at, "overlay", MS_RDONLY | MS_NOSUID | MS_NODEV, layers);
}

static int cover_hidden(const struct share *share, const struct list *hidden, struct error *err)
{
	for (size_t i = 0; i < hidden->len; i++) {
		const char *rest = path_within(hidden->items[i], share->source);
		auto_free char *at = rest ? xasprintf("%s%s", share->at, rest) : NULL;

		if (at && mount_cover(at, err) < 0)
			return -1;
	}
	return 0;
}

int shares_attach(struct shares *shares, const struct list *hidden, struct error *err)
{
	for (size_t i = 0; i < shares->count; i++) {
		struct share *share = &shares->items[i];

		if (mount_attach(share->mount, share->at, err) < 0)
			return -1;
		if (share->overlaid)
			overlay_share(share);
		close_fd(&share->mount);
		if (cover_hidden(share, hidden, err) < 0)
			return -1;
	}
	return 0;
}

void shares_release(struct shares *shares)
{
	for (size_t i = 0; i < shares->count; i++) {
		free(shares->items[i].source);
		free(shares->items[i].at);
		close_fd(&shares->items[i].mount);
	}
	free(shares->items);
	*shares = (struct shares){ 0 };
}
