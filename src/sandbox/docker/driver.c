#include "docker/driver.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "docker/api.h"
#include "docker/attach.h"
#include "docker/image.h"
#include "docker/spec.h"
#include "supervisor/port_socket.h"
#include "supervisor/supervise.h"

/* The runtime's own threads count against the limit until it has started the container. */
#define PROCESSES_TO_START 32

/*
 * A runtime with its own kernel may use HOST_PROCESSES of the host's processes, and
 * HOST_PROCESSES_FOR_EACH more for each process of the step. gVisor needs 49 and 8.
 */
#define HOST_PROCESSES 256
#define HOST_PROCESSES_FOR_EACH 16

/* The kernel takes no higher limit. */
#define MOST_PROCESSES ((int64_t)4 << 20)

struct driver {
	struct launcher launcher;
	const struct docker_settings *settings;
	struct flags flags;
	const char *scratch;
	json_t *image;
	char *container; /* the id of the latest */
};

static int call_container(const struct driver *driver, const char *method, const char *action,
			  const json_t *body, struct error *err)
{
	auto_free char *route = xasprintf("/containers/%s%s", driver->container, action);

	return docker_send(driver->settings->socket, &(struct docker_call){ method, route, body },
			   NULL, err);
}

static void remove_container(struct launcher *self)
{
	struct driver *driver = (struct driver *)self;
	struct error gone_or_swept_later;

	if (driver->container)
		call_container(driver, "DELETE", "?force=1&v=1", NULL, &gone_or_swept_later);
	free_pointer(&driver->container);
}

/*
 * Whether a container's scratch directory was beside ours and is gone. Other state directories and
 * other users may share this Docker, and their containers are left alone.
 */
static bool is_orphan(const struct driver *driver, const json_t *listed)
{
	const char *owner =
		json_string_value(json_object_get(json_at(listed, "Labels"), SPEC_LABEL));
	size_t parent_len = (size_t)(strrchr(driver->scratch, '/') - driver->scratch) + 1;

	return owner && strncmp(owner, driver->scratch, parent_len) == 0 &&
	       access(owner, F_OK) < 0 && errno == ENOENT;
}

/* A container that runs removes itself. One whose driver died before starting it cannot. */
static int sweep_containers(struct driver *driver, struct error *err)
{
	const struct docker_call list = {
		"GET", "/containers/json?all=1&filters=%7B%22label%22:%5B%22" SPEC_LABEL "%22%5D%7D"
	};
	auto_json json_t *all = NULL;

	if (docker_send(driver->settings->socket, &list, &all, err) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(all); i++) {
		const json_t *listed = json_array_get(all, i);

		if (!is_orphan(driver, listed))
			continue;
		driver->container = xstrdup(json_text_at(listed, "Id"));
		remove_container(&driver->launcher);
	}
	return 0;
}

static int open_docker(struct launcher *self, const char *scratch, struct error *err)
{
	struct driver *driver = (struct driver *)self;
	const struct docker_settings *settings = driver->settings;

	driver->scratch = scratch;
	if (sweep_containers(driver, err) < 0 ||
	    image_provide(settings->socket, settings->image, &driver->image, err) < 0 ||
	    image_check_volumes(driver->image, err) < 0)
		return -1;
	image_environment(driver->image, &driver->flags.env);
	buf_printf(&self->isolation, "sandbox docker\nlimits %s\nimage %s\n",
		   self->own_kernel ? "rlimits" : "cgroup", settings->image);
	if (settings->runtime)
		buf_printf(&self->isolation, "runtime %s\n", settings->runtime);
	return 0;
}

static int create_container(struct driver *driver, const struct container *container,
			    struct error *err)
{
	const struct docker_settings *settings = driver->settings;
	auto_json json_t *spec =
		spec_build(container, driver->image, settings->runtime, driver->scratch);
	auto_json json_t *made = NULL;

	if (docker_send(settings->socket,
			&(struct docker_call){ "POST", "/containers/create", spec }, &made,
			err) < 0)
		return error_wrap(err, "cannot create a container");
	replace_string(&driver->container, json_text_at(made, "Id"));
	return driver->container ? 0
				 : error_set(err, ERR_DOCKER_REFUSED, "Docker named no container");
}

static int start_multiplexed(struct launcher *self, const struct container *wanted,
			     struct error *err)
{
	struct driver *driver = (struct driver *)self;
	struct fd_mux_transport *transport = wanted->transport;
	struct container with_headroom = *wanted;
	int64_t guests = MIN(wanted->processes, MOST_PROCESSES);

	with_headroom.processes =
		MIN(HOST_PROCESSES + HOST_PROCESSES_FOR_EACH * guests, MOST_PROCESSES);
	if (create_container(driver, &with_headroom, err) < 0)
		return -1;
	transport->in = transport->out =
		attach_open(driver->settings->socket, driver->container, err);
	transport->unwrap = attach_unwrap;
	if (transport->in < 0 || call_container(driver, "POST", "/start", NULL, err) < 0)
		return error_wrap(err, "cannot start a container");
	return 0;
}

static int record_any_data(void *context, const char *data, size_t len, struct error *err)
{
	(void)data, (void)err;
	*(bool *)context |= len > 0;
	return 0;
}

/*
 * A container with its own kernel is killed as a whole when it runs out of memory, and is removed
 * at once. So this asks Docker for its past events.
 */
static int ask_if_oom_killed(struct launcher *self, bool broken, struct error *err)
{
	struct driver *driver = (struct driver *)self;
	auto_free char *route = NULL;
	bool oom_killed = false;
	int64_t now;

	if (broken) {
		call_container(driver, "POST", "/kill", NULL, err);
		call_container(driver, "POST", "/wait", NULL, err);
	}
	now = now_ms();
	route = xasprintf("/events?since=1&until=%" PRId64
			  ".%03d&filters=%%7B%%22event%%22:%%5B%%22oom%%22%%5D,"
			  "%%22container%%22:%%5B%%22%s%%22%%5D%%7D",
			  now / SECOND, (int)(now % SECOND), driver->container);
	if (docker_send(driver->settings->socket,
			&(struct docker_call){ "GET", route, .sink = record_any_data,
					       .context = &oom_killed },
			NULL, err) < 0)
		return -1;
	return oom_killed;
}

static bool has_own_kernel(const char *runtime)
{
	return runtime &&
	       (strstr(runtime, "runsc") || strstr(runtime, "gvisor") || strstr(runtime, "kata"));
}

static int start_container(struct launcher *self, const struct container *wanted, struct error *err)
{
	struct driver *driver = (struct driver *)self;
	struct container with_headroom = *wanted;
	auto_json json_t *update = json_object();

	with_headroom.processes = MIN(MAX(wanted->processes, PROCESSES_TO_START), MOST_PROCESSES);
	if (create_container(driver, &with_headroom, err) < 0)
		return -1;
	json_put_number(update, "PidsLimit", wanted->processes);
	if (call_container(driver, "POST", "/start", NULL, err) < 0 ||
	    (with_headroom.processes > wanted->processes &&
	     call_container(driver, "POST", "/update", update, err) < 0))
		return error_wrap(err, "cannot start a container");
	return 0;
}

int docker_drive(const struct docker_settings *settings)
{
	auto_free char *scratch = xasprintf("%s/containers", settings->state_dir);
	auto_free char *port_sockets = xasprintf("%s/" PORT_SOCKETS_DIR, settings->state_dir);
	bool own_kernel = has_own_kernel(settings->runtime);
	struct driver driver = {
		.launcher.open = open_docker,
		.launcher.start = own_kernel ? start_multiplexed : start_container,
		.launcher.remove = remove_container,
		.launcher.oom_killed = ask_if_oom_killed,
		.launcher.own_kernel = own_kernel,
		.settings = settings,
	};
	int status;

	driver.flags = (struct flags){ .confine = CONFINE_CONTAINERS,
				       .launcher = &driver.launcher,
				       .scratch = scratch,
				       .dir = settings->dir,
				       .port_sockets = port_sockets,
				       .workspace = settings->workspace,
				       .source = settings->source,
				       .lifeline = true };
	status = supervise(&driver.flags);
	list_release(&driver.flags.env);
	buf_release(&driver.launcher.isolation);
	json_decref(driver.image);
	free(driver.container);
	return status;
}
