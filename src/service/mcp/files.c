/* The tools for workspaces and their files. */
#include "mcp/parts.h"

#include <string.h>

#include "runs/workspaces.h"

#define MAX_EDITED ((size_t)8 << 20)
#define ENTRIES_A_PAGE 200

#define IN_WORKSPACE caller->service, caller->token, json_text_at(arguments, "workspace")

static int done_result(int status, json_t **result)
{
	if (status == 0)
		*result = json_pack("{s:b}", "done", true);
	return status;
}

static void text_argument(const json_t *arguments, const char *name, struct buf *out)
{
	buf_add(out, json_text_at(arguments, name), json_string_length(json_at(arguments, name)));
}

int tool_create_workspace(const struct caller *caller, json_t *arguments, json_t **result,
			  struct error *err)
{
	return workspace_create(caller->service, caller->token, arguments, result, err);
}

int tool_list_workspaces(const struct caller *caller, json_t *arguments, json_t **result,
			 struct error *err)
{
	(void)arguments;
	return workspace_list(caller->service, caller->token, result, err);
}

int tool_delete_workspace(const struct caller *caller, json_t *arguments, json_t **result,
			  struct error *err)
{
	return done_result(workspace_delete(IN_WORKSPACE, err), result);
}

int tool_diff_workspace(const struct caller *caller, json_t *arguments, json_t **result,
			struct error *err)
{
	size_t offset = (size_t)json_number_at(arguments, "offset"), most = page_size(arguments);
	auto_buf struct buf patch = { 0 };

	if (workspace_diff(IN_WORKSPACE, &patch, err) < 0)
		return -1;
	offset = offset < patch.len ? offset : patch.len;
	*result = page_of(buf_text(&patch) + offset,
			  patch.len - offset < most ? patch.len - offset : most, (int64_t)offset,
			  (int64_t)patch.len);
	return 0;
}

int tool_list_files(const struct caller *caller, json_t *arguments, json_t **result,
		    struct error *err)
{
	const char *path = json_text_at(arguments, "path");
	size_t at = (size_t)json_number_at(arguments, "offset"), count;
	auto_json json_t *listing = NULL;
	json_t *entries;

	if (workspace_list_directory(IN_WORKSPACE, path ? path : "", &listing, err) < 0)
		return -1;
	count = json_array_size(json_at(listing, "entries"));
	for (entries = json_array(); at < count && json_array_size(entries) < ENTRIES_A_PAGE;
	     at++) {
		const json_t *entry = json_array_get(json_at(listing, "entries"), at);

		json_array_append_new(entries,
				      json_pack("{s:O, s:O, s:O?}", "name", json_at(entry, "name"),
						"type", json_at(entry, "type"), "size",
						json_at(entry, "size")));
	}
	*result = json_pack("{s:o, s:o, s:b}", "entries", entries, "next_offset",
			    at < count ? json_integer((json_int_t)at) : json_null(), "truncated",
			    json_flag_at(listing, "truncated"));
	return 0;
}

int tool_read_file(const struct caller *caller, json_t *arguments, json_t **result,
		   struct error *err)
{
	int64_t offset = json_number_at(arguments, "offset"), size;
	auto_buf struct buf page = { 0 };

	if (workspace_read(IN_WORKSPACE, json_text_at(arguments, "path"), offset,
			   page_size(arguments), &page, &size, err) < 0)
		return -1;
	*result = page_of(buf_text(&page), page.len, offset, size);
	return 0;
}

int tool_write_file(const struct caller *caller, json_t *arguments, json_t **result,
		    struct error *err)
{
	auto_buf struct buf text = { 0 };

	text_argument(arguments, "text", &text);
	return done_result(
		workspace_write(IN_WORKSPACE, json_text_at(arguments, "path"), &text, err), result);
}

int tool_edit_file(const struct caller *caller, json_t *arguments, json_t **result,
		   struct error *err)
{
	const char *path = json_text_at(arguments, "path"), *at, *end;
	auto_buf struct buf file = { 0 }, old = { 0 }, edited = { 0 };
	int64_t size;

	if (workspace_read(IN_WORKSPACE, path, 0, MAX_EDITED, &file, &size, err) < 0)
		return -1;
	if ((size_t)size != file.len)
		return error_set(err, ERR_TOO_LARGE, "only a file of up to 8 MiB can be edited");
	text_argument(arguments, "old_text", &old);
	end = buf_text(&file) + file.len;
	if (!old.len || !(at = memmem(buf_text(&file), file.len, old.data, old.len)))
		return error_set(
			err, ERR_NO_MATCH,
			"old_text is not in '%s'; read the file, and copy the text exactly", path);
	if (memmem(at + 1, (size_t)(end - at - 1), old.data, old.len))
		return error_set(
			err, ERR_MANY_MATCHES,
			"old_text is in '%s' more than once; include more of what surrounds it",
			path);
	buf_add(&edited, file.data, (size_t)(at - file.data));
	text_argument(arguments, "new_text", &edited);
	buf_add(&edited, at + old.len, (size_t)(end - at) - old.len);
	return done_result(workspace_write(IN_WORKSPACE, path, &edited, err), result);
}

int tool_delete_file(const struct caller *caller, json_t *arguments, json_t **result,
		     struct error *err)
{
	return done_result(workspace_remove(IN_WORKSPACE, json_text_at(arguments, "path"), err),
			   result);
}
