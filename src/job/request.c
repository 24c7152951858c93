#include "job/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/base64.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "job/names.h"
#include "wire/hosts.h"

#define MAX_TITLE ((size_t)120)
#define MAX_ITEMS 4096
#define MAX_REPEATS 100
#define MAX_METADATA 16384
#define MAX_ARGUMENT ((size_t)128 << 10) /* the kernel's own limit */
#define MIN_MEMORY ((int64_t)1 << 20)

enum type {
	TEXT,
	TEXTS,
	COMMAND,
	ENVIRONMENT,
	BYTES,
	BASE64,
	NUMBER,
	FLAG,
	FIXES,
	OBJECT
};

static const char *const type_names[] = {
	[TEXT] = "a string without NUL",
	[TEXTS] = "a list of strings without NUL",
	[COMMAND] = "a string or a list of strings, without NUL",
	[ENVIRONMENT] = "an object of strings without NUL",
	[BYTES] = "a string",
	[BASE64] = "a string in base64",
	[NUMBER] = "a whole number above 0",
	[FLAG] = "true or false",
	[OBJECT] = "an object",
};

static const struct field {
	const char *key;
	enum type type;
	size_t offset;
} fields[] = {
	{ "repo", TEXT, offsetof(struct request, repo) },
	{ "ref", TEXT, offsetof(struct request, ref) },
	{ "workspace", TEXT, offsetof(struct request, workspace) },
	{ "provider", TEXT, offsetof(struct request, provider) },
	{ "command", COMMAND, offsetof(struct request, command) },
	{ "tasks", TEXTS, offsetof(struct request, tasks) },
	{ "js", TEXT, offsetof(struct request, js) },
	{ "fixes", FIXES, offsetof(struct request, fixes) },
	{ "repeats", NUMBER, offsetof(struct request, repeats) },
	{ "env", ENVIRONMENT, offsetof(struct request, env) },
	{ "stdin", BYTES, offsetof(struct request, input) },
	{ "stdin_base64", BASE64, offsetof(struct request, input) },
	{ "allow_hosts", TEXTS, offsetof(struct request, allow_hosts) },
	{ "timeout_ms", NUMBER, offsetof(struct request, timeout_ms) },
	{ "memory_bytes", NUMBER, offsetof(struct request, memory_bytes) },
	{ "processes", NUMBER, offsetof(struct request, processes) },
	{ "max_output_bytes", NUMBER, offsetof(struct request, max_output_bytes) },
	{ "callback_url", TEXT, offsetof(struct request, callback_url) },
	{ "allow_public", FLAG, offsetof(struct request, allow_public) },
	{ "metadata", OBJECT, offsetof(struct request, metadata) },
};

/* NULL unless `value` is a string that C can hold whole. */
static const char *plain_string(const json_t *value)
{
	const char *text = json_string_value(value);

	return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static bool read_texts(const json_t *array, struct list *list)
{
	const json_t *item;
	size_t i;

	json_array_foreach(array, i, item) {
		if (!plain_string(item))
			return false;
		list_add(list, plain_string(item));
	}
	return json_is_array(array);
}

static bool read_environment(json_t *object, struct list *list)
{
	const json_t *value;
	const char *name;

	json_object_foreach(object, name, value) {
		if (!plain_string(value) || strchr(name, '='))
			return false;
		list_addf(list, "%s=%s", name, plain_string(value));
	}
	return json_is_object(object);
}

static bool read_value(enum type type, json_t *value, void *member)
{
	const char *text = plain_string(value);

	switch (type) {
	case TEXT:
		replace_string(member, text);
		return text != NULL;
	case COMMAND:
		if (!text)
			return read_texts(value, member);
		list_split(member, "sh -c", " ");
		list_add(member, text);
		return true;
	case TEXTS:
		return read_texts(value, member);
	case ENVIRONMENT:
		return read_environment(value, member);
	case BYTES:
		buf_add(member, json_string_value(value), json_string_length(value));
		return json_is_string(value);
	case BASE64:
		return text && base64_decode(member, text);
	case NUMBER:
		return (*(int64_t *)member = json_integer_value(value)) > 0;
	case FLAG:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value);
	case OBJECT:
		*(json_t **)member = json_incref(value);
		return json_is_object(value);
	case FIXES: /* which have errors of their own */
		break;
	}
	return false;
}

static int read_field(const char *key, json_t *value, struct request *request, struct error *err)
{
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	for (const struct field *field = fields; field < fields + COUNT(fields); field++) {
		if (!streq(key, field->key))
			continue;
		if (field->type == FIXES && !json_is_null(value))
			return fixes_from_json(value, &request->fixes, err);
		if (json_is_null(value) ||
		    read_value(field->type, value, (char *)request + field->offset))
			return 0;
		return error_set(err, "invalid_request", "'%s' must be %s", key,
				 type_names[field->type]);
	}
	for (size_t i = 0; i < COUNT(fields); i++)
		list_add(&known, fields[i].key);
	hint = spelling_hint(key, &known);
	return error_set(err, "unknown_field", "unknown field '%.64s'; %s", key, hint);
}

int request_from_json(const json_t *json, struct request *request, struct error *err)
{
	const char *key;
	json_t *value;

	*request = (struct request){ 0 };
	if (!json_is_object(json))
		return error_set(err, "invalid_request", "the request must be a JSON object");
	if (json_text_at(json, "stdin") && json_text_at(json, "stdin_base64"))
		return error_set(err, "invalid_request",
				 "give 'stdin' or 'stdin_base64', not both");
	json_object_foreach((json_t *)json, key, value)
		if (read_field(key, value, request, err) < 0)
			return -1;
	return 0;
}

static json_t *write_environment(const struct list *list)
{
	json_t *object = json_object();

	for (size_t i = 0; i < list->len; i++) {
		size_t len = strcspn(list->items[i], "=");

		json_object_setn_new(object, list->items[i], len,
				     json_from_text(list->items[i] + len + 1));
	}
	return object;
}

static json_t *write_base64(const struct buf *bytes)
{
	auto_buf struct buf text = { 0 };

	base64_encode(&text, bytes->data, bytes->len);
	return json_from_text(text.data);
}

/* NULL for a member that was not given. */
static json_t *write_value(enum type type, const void *member)
{
	const struct list *list = member;
	const struct buf *bytes = member;

	switch (type) {
	case TEXT:
		return *(char *const *)member ? json_from_text(*(char *const *)member) : NULL;
	case COMMAND:
	case TEXTS:
		return list->len ? json_from_list(list) : NULL;
	case ENVIRONMENT:
		return list->len ? write_environment(list) : NULL;
	case BYTES:
		return bytes->len ? json_stringn(bytes->data, bytes->len) : NULL;
	case BASE64:
		return utf8_valid(bytes->data, bytes->len) ? NULL : write_base64(bytes);
	case NUMBER:
		return *(const int64_t *)member ? json_integer(*(const int64_t *)member) : NULL;
	case FLAG:
		return *(const bool *)member ? json_true() : NULL;
	case OBJECT:
		return json_incref(*(json_t *const *)member);
	case FIXES:
		return ((const struct fixes *)member)->count ? fixes_to_json(member) : NULL;
	}
	return NULL;
}

json_t *request_to_json(const struct request *request)
{
	json_t *json = json_object();

	for (const struct field *field = fields; field < fields + COUNT(fields); field++) {
		json_t *value = write_value(field->type, (const char *)request + field->offset);

		if (value)
			json_put(json, field->key, value);
	}
	return json;
}

static int check_items(const char *key, const struct list *list, bool (*valid)(const char *),
		       const char *form, struct error *err)
{
	if (list->len > MAX_ITEMS)
		return error_set(err, "limit_exceeded", "'%s' has more than %d items", key,
				 MAX_ITEMS);
	for (size_t i = 0; i < list->len; i++) {
		if (strlen(list->items[i]) >= MAX_ARGUMENT)
			return error_set(err, "limit_exceeded",
					 "an item of '%s' is 128 KiB or longer", key);
		if (valid && !valid(list->items[i]))
			return error_set(err, "invalid_request", "'%.64s' in '%s' is not %s",
					 list->items[i], key, form);
	}
	return 0;
}

static int check_limit(const char *key, int64_t asked, const char *setting, int64_t limit,
		       struct quantity (*text)(int64_t), struct error *err)
{
	if (asked <= (limit ? limit : (int64_t)1 << 48))
		return 0;
	return error_set(err, "limit_exceeded", "'%s' is over the limit of %s (limits.%s)", key,
			 text(limit ? limit : (int64_t)1 << 48).text, setting);
}

static int check_limits(const struct request *request, const struct limits *limits,
			struct error *err)
{
	auto_free char *metadata = request->metadata ? json_text(request->metadata) : NULL;

	if (metadata && strlen(metadata) > MAX_METADATA)
		return error_set(err, "limit_exceeded", "'metadata' is over the limit of 16 KiB");
	if (request->memory_bytes && request->memory_bytes < MIN_MEMORY)
		return error_set(err, "invalid_request",
				 "nothing can run in less than 1 MiB of memory");
	if (check_limit("timeout_ms", request->timeout_ms, "step_timeout", limits->step_timeout,
			duration_text, err) < 0 ||
	    check_limit("memory_bytes", request->memory_bytes, "memory", limits->memory, size_text,
			err) < 0 ||
	    check_limit("processes", request->processes, "processes", limits->processes,
			number_text, err) < 0)
		return -1;
	return check_limit("max_output_bytes", request->max_output_bytes, "stream_output",
			   limits->stream_output, size_text, err);
}

static int check_js(const struct request *request, struct error *err)
{
	const char *provider = request_provider(request);

	if (!request->js && streq(provider, "wasm"))
		return error_set(
			err, "invalid_request",
			"the provider 'wasm' runs only 'js'; use 'namespace' for a command or tasks");
	if (!request->js)
		return 0;
	if (!streq(provider, "wasm"))
		return error_set(err, "invalid_request",
				 "'js' runs only on the provider 'wasm', not on '%.64s'", provider);
	if (request->repo)
		return error_set(err, "invalid_request",
				 "'js' cannot run on 'repo'; make a workspace from the repository");
	if (request->env.len || request->input.len || request->allow_hosts.len ||
	    request->fixes.count)
		return error_set(err, "invalid_request",
				 "'js' cannot have 'env', 'stdin', 'allow_hosts' or 'fixes'");
	return 0;
}

/* A verification may leave the choice of tasks to the repository. */
static int check_work(const struct request *request, const struct limits *limits, struct error *err)
{
	int given = (request->command.len > 0) + (request->tasks.len > 0) + (request->js != NULL);

	if (given > 1 || (given == 0 && request->fixes.count == 0))
		return error_set(err, "invalid_request", "give one of 'command', 'tasks' and 'js'");
	if (check_js(request, err) < 0)
		return -1;
	if (request->repeats && request->fixes.count == 0)
		return error_set(err, "invalid_request", "'repeats' needs 'fixes'");
	if (request->repeats > MAX_REPEATS)
		return error_set(err, "limit_exceeded", "'repeats' is over the limit of %d",
				 MAX_REPEATS);
	return fixes_check(&request->fixes, limits, err);
}

int request_check(const struct request *request, const struct limits *limits, struct error *err)
{
	if (check_work(request, limits, err) < 0)
		return -1;
	if (request->repo && !is_repo_name(request->repo))
		return error_set(err, "invalid_request", "'%.200s' is not OWNER/NAME",
				 request->repo);
	if (request->repo && request->workspace)
		return error_set(err, "invalid_request", "give 'repo' or 'workspace', not both");
	if (request->ref && !request->repo)
		return error_set(err, "invalid_request", "'ref' needs 'repo'");
	if (request->ref && !is_ref_name(request->ref))
		return error_set(err, "invalid_request", "'%.200s' is not a branch, tag or commit",
				 request->ref);
	if (!request->repo && !request->workspace && streq(request->provider, "actions"))
		return error_set(
			err, "invalid_request",
			"the provider 'actions' needs 'repo': GitHub allows only a repository's own work on its runners");
	if (check_items("command", &request->command, NULL, NULL, err) < 0 ||
	    check_items("tasks", &request->tasks, is_task_name, "a task's name", err) < 0 ||
	    check_items("env", &request->env, is_assignment, "NAME=VALUE", err) < 0 ||
	    check_items("allow_hosts", &request->allow_hosts, host_pattern_valid,
			"HOST or HOST:PORT", err) < 0)
		return -1;
	return check_limits(request, limits, err);
}

const char *request_beyond_tasks(const struct request *request)
{
	if (request->command.len)
		return "command";
	if (request->js)
		return "js";
	if (request->env.len)
		return "env";
	return request->allow_hosts.len ? "allow_hosts" : NULL;
}

const char *request_provider(const struct request *request)
{
	if (request->provider)
		return request->provider;
	if (request->js)
		return "wasm";
	return request->repo ? "actions" : "namespace";
}

char *request_title(const struct request *request)
{
	const struct list *command = &request->command;
	bool is_script = command->len == 3 && streq(command->items[0], "sh") &&
			 streq(command->items[1], "-c");
	auto_free char *joined =
		command->len ? list_join(command, " ") : list_join(&request->tasks, ", ");
	const char *text = request->js ? request->js : is_script ? command->items[2] : joined;
	size_t len;

	if (request->fixes.count)
		return xasprintf("Verify %zu %s", request->fixes.count,
				 request->fixes.count == 1 ? "fix" : "fixes");
	text += strspn(text, " \t\r\n");
	len = strcspn(text, "\r\n");
	len = len < MAX_TITLE ? len : MAX_TITLE;
	while (len && (text[len] & 0xc0) == 0x80) /* not within a character */
		len--;
	return xasprintf("%.*s%s", (int)len, text,
			 text[len + strspn(text + len, " \t\r\n")] ? "…" : "");
}

void request_release(struct request *request)
{
	free(request->repo);
	free(request->ref);
	free(request->workspace);
	free(request->provider);
	free(request->js);
	free(request->callback_url);
	list_release(&request->command);
	list_release(&request->tasks);
	list_release(&request->env);
	buf_release(&request->input);
	list_release(&request->allow_hosts);
	fixes_release(&request->fixes);
	json_decref(request->metadata);
	*request = (struct request){ 0 };
}
