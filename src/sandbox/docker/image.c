#include "docker/image.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "docker/api.h"
#include "http/url.h"
#include "wire/job.h"

#define MAX_LINE 65536

/* Between two reports of how far a layer has come. */
#define PROGRESS_INTERVAL (2 * SECOND)

struct pull {
	struct buf line;
	int64_t quiet_until;
};

static int report_progress(struct pull *pull, struct error *err)
{
	auto_json json_t *json = NULL;
	const char *layer, *status;
	int64_t total;

	if (json_parse(buf_text(&pull->line), pull->line.len, &json, err) < 0)
		return -1;
	if (json_text_at(json, "error"))
		return error_set(err, ERR_NO_IMAGE, "%s", json_text_at(json, "error"));
	layer = json_text_at(json, "id");
	status = json_text_at(json, "status");
	total = json_number_at(json, "progressDetail.total");
	if (!status || (total > 0 && monotonic_ms() < pull->quiet_until))
		return 0;
	fprintf(stderr, "%s%s%s", layer ? layer : "", layer ? ": " : "", status);
	if (total > 0) {
		fprintf(stderr, " %" PRId64 "%%",
			json_number_at(json, "progressDetail.current") * 100 / total);
		pull->quiet_until = monotonic_ms() + PROGRESS_INTERVAL;
	}
	fputc('\n', stderr);
	return 0;
}

/* Docker sends one JSON object a line. */
static int take_progress(void *context, const char *data, size_t len, struct error *err)
{
	struct pull *pull = context;

	if (poll(&(struct pollfd){ STDIN_FILENO, POLLRDHUP, 0 }, 1, 0) > 0)
		return error_set(err, ERR_CANCELLED, "the job was cancelled");
	for (size_t i = 0; i < len; i++) {
		if (data[i] != '\n') {
			buf_add_capped(&pull->line, &data[i], 1, MAX_LINE);
			continue;
		}
		if (report_progress(pull, err) < 0)
			return -1;
		buf_resize(&pull->line, 0);
	}
	return 0;
}

/* Given no tag, Docker would pull every one. */
static bool has_tag(const char *name)
{
	const char *slash = strrchr(name, '/');

	return strchr(slash ? slash : name, ':');
}

static int pull_image(const char *socket, const char *name, struct error *err)
{
	auto_free char *encoded = url_encode(name, "");
	auto_free char *route = xasprintf("/images/create?fromImage=%s%s", encoded,
					  has_tag(name) ? "" : "&tag=latest");
	struct pull pull = { 0 };
	int result;

	fprintf(stderr, "pulling %s\n", name);
	result = docker_send(
		socket,
		&(struct docker_call){ "POST", route, .sink = take_progress, .context = &pull },
		NULL, err);
	buf_release(&pull.line);
	if (result == 0 || error_is(err, ERR_CANCELLED))
		return result;
	return error_set(
		err, ERR_NO_IMAGE,
		"cannot pull the image '%s': %s; check 'docker.image', or use `docker pull`", name,
		err->message);
}

int image_provide(const char *socket, const char *name, json_t **image, struct error *err)
{
	auto_free char *encoded = url_encode(name, "/:@");
	auto_free char *route = xasprintf("/images/%s/json", encoded);
	const struct docker_call inspect = { "GET", route };

	if (docker_send(socket, &inspect, image, err) == 0)
		return 0;
	if (!error_is(err, ERR_DOCKER_NOT_FOUND) || pull_image(socket, name, err) < 0)
		return -1;
	return docker_send(socket, &inspect, image, err);
}

void image_environment(const json_t *image, struct list *env)
{
	const json_t *variables = json_at(image, "Config.Env");

	for (size_t i = 0; i < json_array_size(variables); i++) {
		const char *text = json_string_value(json_array_get(variables, i));

		if (text && text[0] != '=' && strchr(text, '=') && !after_prefix(text, "HOME="))
			list_add(env, text);
	}
}

int image_check_volumes(const json_t *image, struct error *err)
{
	json_t *volumes = json_at(image, "Config.Volumes");

	for (void *at = json_object_iter(volumes); at; at = json_object_iter_next(volumes, at))
		if (after_prefix(json_object_iter_key(at), SANDBOX_WORKSPACE "/"))
			return error_set(
				err, ERR_DOCKER_REFUSED,
				"the image's volume '%s' would hide the step's files; use another image",
				json_object_iter_key(at));
	return 0;
}
