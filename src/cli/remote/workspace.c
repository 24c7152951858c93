/* `ranproof workspace`: the service's workspaces and their files. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/spelling.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/printer.h"
#include "remote/client.h"
#include "remote/commands.h"
#include "remote/workspace_upload.h"

struct call {
	struct list words; /* the action, and then its arguments */
	char *repo, *ref;
	bool json;
};

static void call_release(struct call *call)
{
	list_release(&call->words);
	free(call->repo);
	free(call->ref);
}

static const char *word(const struct call *call, size_t index, const char *otherwise)
{
	return index < call->words.len ? call->words.items[index] : otherwise;
}

static const char *text_or(const json_t *json, const char *key, const char *otherwise)
{
	return json_text_at(json, key) ? json_text_at(json, key) : otherwise;
}

static int create(const struct call *call, struct error *err)
{
	auto_json json_t *request = json_object(), *workspace = NULL;

	json_put_text(request, "repo", call->repo);
	json_put_text(request, "ref", call->ref);
	if (client_call("POST", "/v1/workspaces", request, &workspace, err) < 0)
		return -1;
	if (call->json)
		print_json(workspace);
	else
		puts(text_or(workspace, "id", "-"));
	return 0;
}

static int list(const struct call *call, struct error *err)
{
	static const char row[] = "%-31s  %-19.19s  %-7.7s  %s\n";
	auto_json json_t *page = NULL;
	const json_t *each;
	size_t i;

	if (client_call("GET", "/v1/workspaces", NULL, &page, err) < 0)
		return -1;
	if (call->json) {
		print_json(page);
		return 0;
	}
	printf(row, "WORKSPACE", "EXPIRES (UTC)", "COMMIT", "REPOSITORY");
	json_array_foreach(json_at(page, "workspaces"), i, each)
		printf(row, text_or(each, "id", "-"), text_or(each, "expires_at", "-"),
		       text_or(each, "commit", "-"), text_or(each, "repo", "-"));
	return 0;
}

static int discard(const struct call *call, struct error *err)
{
	return discard_workspace(word(call, 1, ""), err);
}

/* The names are not trusted, since a command may have chosen them. */
static void print_entry(const json_t *entry)
{
	const char *type = text_or(entry, "type", ""), *target = json_text_at(entry, "target");
	auto_free char *name = xasprintf("%s%s%s", text_or(entry, "name", ""),
					 target                     ? " -> "
					 : streq(type, "directory") ? "/"
								    : "",
					 target ? target : "");
	auto_buf struct buf plain = { 0 };

	terminal_strip(&plain, name, strlen(name));
	printf("%03" PRIo64 " %11" PRId64 "  %s\n", (uint64_t)json_number_at(entry, "mode"),
	       json_number_at(entry, "size"), buf_text(&plain));
}

static int list_directory(const struct call *call, struct error *err)
{
	auto_free char *path = xasprintf("%s/", word(call, 2, "."));
	auto_free char *route = workspace_route(word(call, 1, ""), "/files/", path);
	auto_json json_t *listing = NULL;
	const json_t *entry;
	size_t i;

	if (client_call("GET", route, NULL, &listing, err) < 0)
		return -1;
	if (call->json) {
		print_json(listing);
		return 0;
	}
	json_array_foreach(json_at(listing, "entries"), i, entry)
		print_entry(entry);
	if (json_flag_at(listing, "truncated"))
		print_note("the directory has more entries than these");
	return 0;
}

static int transfer(const struct call *call, const char *method, const char *rest,
		    struct error *err)
{
	const char *path = word(call, 2, "");
	auto_free char *route = workspace_route(word(call, 1, ""), rest, path);

	/* libcurl would resolve these against the route, which would then name the workspace. */
	if (streq(path, ".") || streq(path, ".."))
		return error_set(err, ERR_USAGE, "'%s' is not a path within the workspace", path);
	if (streq(method, "PUT"))
		return upload_file(route, word(call, 3, "-"), err);
	return client_transfer(method, route, NULL, 0, err);
}

static int get(const struct call *call, struct error *err)
{
	return transfer(call, "GET", "/files/", err);
}

static int put(const struct call *call, struct error *err)
{
	return transfer(call, "PUT", "/files/", err);
}

static int remove_path(const struct call *call, struct error *err)
{
	return transfer(call, "DELETE", "/files/", err);
}

static int diff(const struct call *call, struct error *err)
{
	return transfer(call, "GET", "/diff", err);
}

static int download(const struct call *call, struct error *err)
{
	return transfer(call, "GET", "/archive", err);
}

static int upload(const struct call *call, struct error *err)
{
	const char *id = word(call, 1, ""), *source = word(call, 2, "");
	auto_free char *route = workspace_route(id, "/archive", "");
	struct stat status;

	if (stat(source, &status) == 0 && S_ISDIR(status.st_mode))
		return upload_directory(id, source, err);
	return upload_file(route, source, err);
}

static const struct action {
	const char *name, *usage;
	size_t least, most; /* arguments */
	int (*run)(const struct call *call, struct error *err);
} actions[] = {
	{ "create", " [--repo OWNER/NAME [--ref REF]]", 0, 0, create },
	{ "list", "", 0, 0, list },
	{ "delete", " ID", 1, 1, discard },
	{ "ls", " ID [PATH]", 1, 2, list_directory },
	{ "get", " ID PATH", 2, 2, get },
	{ "put", " ID PATH [FILE]", 2, 3, put },
	{ "rm", " ID PATH", 2, 2, remove_path },
	{ "diff", " ID", 1, 1, diff },
	{ "upload", " ID (DIR | ARCHIVE)", 2, 2, upload },
	{ "download", " ID", 1, 1, download },
};

int workspace_command(int argc, char **argv, struct error *err)
{
	auto_with(call_release) struct call call = { 0 };
	const struct flag flags[] = { { "repo", FLAG_TEXT, &call.repo },
				      { "ref", FLAG_TEXT, &call.ref },
				      { "json", FLAG_SWITCH, &call.json },
				      { NULL } };
	auto_list struct list known = { 0 };
	auto_free char *hint = NULL;

	if (flags_parse(argc, argv, flags, &call.words, err) < 0)
		return -1;
	for (const struct action *action = actions; action < actions + COUNT(actions); action++) {
		list_add(&known, action->name);
		if (!streq(action->name, word(&call, 0, "")))
			continue;
		if (call.words.len <= action->least || call.words.len > action->most + 1 ||
		    ((call.repo || call.ref) && action->run != create))
			return error_set(err, ERR_USAGE, "expected `ranproof workspace %s%s`",
					 action->name, action->usage);
		return action->run(&call, err);
	}
	hint = spelling_hint(word(&call, 0, ""), &known);
	return error_set(err, ERR_USAGE, "`ranproof workspace` needs an action; %s", hint);
}
