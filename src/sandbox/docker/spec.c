#include "docker/spec.h"

#include "base/text.h"

#define TMPFS_ACCESS "exec,mode=1777"
#define TMPFS_OPTIONS TMPFS_ACCESS ",size=25%,nr_inodes=1m"

/*
 * With the network disabled there is only loopback. The image's own health check would run as root.
 * Output passes through the supervisor's pipes, so there is nothing to log.
 */
static const char fixed_part[] =
	"{\"Entrypoint\": [\"" CONTAINER_PROGRAM "\"], \"Cmd\": [\"" CONTAINER_FLAG "\"],"
	" \"User\": \"0:0\", \"WorkingDir\": \"/\", \"Hostname\": \"sandbox\","
	" \"NetworkDisabled\": true, \"Healthcheck\": {\"Test\": [\"NONE\"]},"
	" \"HostConfig\": {"
	"  \"AutoRemove\": true, \"ReadonlyRootfs\": true, \"Init\": false,"
	"  \"NetworkMode\": \"none\", \"IpcMode\": \"private\", \"CgroupnsMode\": \"private\","
	"  \"UsernsMode\": \"host\", \"CapDrop\": [\"ALL\"],"
	"  \"SecurityOpt\": [\"no-new-privileges\"], \"LogConfig\": {\"Type\": \"none\"},"
	"  \"Tmpfs\": {\"/tmp\": \"" TMPFS_OPTIONS "\", \"/var/tmp\": \"" TMPFS_OPTIONS "\","
	"   \"/dev/shm\": \"" TMPFS_OPTIONS "\"}}}";

static json_t *describe_mounts(const struct shares *shares)
{
	json_t *mounts = json_array();

	for (size_t i = 0; i < shares->count; i++) {
		json_t *mount = json_object();

		json_put_text(mount, "Type", "bind");
		json_put_text(mount, "Source", shares->items[i].source);
		json_put_text(mount, "Target", shares->items[i].at);
		json_put(mount, "ReadOnly", json_boolean(!shares->items[i].writable));
		json_array_append_new(mounts, mount);
	}
	return mounts;
}

static bool is_shared(const struct shares *shares, const char *at)
{
	for (size_t i = 0; i < shares->count; i++)
		if (streq(shares->items[i].at, at))
			return true;
	return false;
}

/* A volume that the image declares would be disk space that no limit covers. */
static void cover_volumes(json_t *tmpfs, const json_t *image, const struct shares *shares)
{
	json_t *volumes = json_at(image, "Config.Volumes");

	for (void *at = json_object_iter(volumes); at; at = json_object_iter_next(volumes, at))
		if (!is_shared(shares, json_object_iter_key(at)))
			json_put_text(tmpfs, json_object_iter_key(at), TMPFS_OPTIONS);
}

/*
 * Adapts the container to a kernel of its own. Its input ends when we detach, which ends the
 * container. Its tmpfs mounts get no size, since gVisor takes none in percent, and the limit on
 * memory covers those files anyway.
 */
static void make_multiplexed(json_t *spec)
{
	json_t *tmpfs = json_at(spec, "HostConfig.Tmpfs");

	for (void *at = json_object_iter(tmpfs); at; at = json_object_iter_next(tmpfs, at))
		json_object_iter_set_new(tmpfs, at, json_string(TMPFS_ACCESS));
	json_put(spec, "Cmd", json_pack("[s]", CONTAINER_MUX_FLAG));
	json_put(spec, "OpenStdin", json_true());
	json_put(spec, "StdinOnce", json_true());
}

json_t *spec_build(const struct container *container, const json_t *image, const char *runtime,
		   const char *scratch)
{
	json_t *spec = json_restore(fixed_part), *host = json_at(spec, "HostConfig");
	json_t *labels = json_object();
	auto_list struct list capabilities = { 0 };

	json_put_text(spec, "Image", json_text_at(image, "Id"));
	json_put_text(labels, SPEC_LABEL, scratch);
	json_put(spec, "Labels", labels);
	list_split(&capabilities, CONTAINER_CAPABILITIES, " ");
	json_put(host, "CapAdd", json_from_list(&capabilities));
	json_put(host, "Mounts", describe_mounts(container->shares));
	cover_volumes(json_at(host, "Tmpfs"), image, container->shares);
	json_put_number(host, "Memory", container->memory_bytes);
	json_put_number(host, "MemorySwap", container->memory_bytes);
	json_put_number(host, "PidsLimit", container->processes);
	if (runtime)
		json_put_text(host, "Runtime", runtime);
	if (container->transport)
		make_multiplexed(spec);
	return spec;
}
