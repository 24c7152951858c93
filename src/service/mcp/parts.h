/* The tools themselves. Their arguments have been checked against the catalogue. */
#pragma once

#include "mcp/tools.h"

typedef int tool(const struct caller *caller, json_t *arguments, json_t **result,
		 struct error *err);

/* runs.c */
tool tool_run, tool_get_run, tool_cancel_run, tool_read_output, tool_list_tasks;

/* files.c */
tool tool_create_workspace, tool_list_workspaces, tool_delete_workspace, tool_diff_workspace;
tool tool_list_files, tool_read_file, tool_write_file, tool_edit_file, tool_delete_file;

/* The `limit` argument, or its default. */
size_t page_size(const json_t *arguments);

/* {"text", "size", "next_offset"}, for the bytes from `offset` of something `size` long. */
json_t *page_of(const char *data, size_t len, int64_t offset, int64_t size);
