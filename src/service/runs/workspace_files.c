/* A workspace's files, one at a time. */
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io.h"
#include "runs/workspace_runner.h"
#include "runs/workspaces.h"
#include "wire/entry.h"

#define MAX_LISTED 10000
#define MAX_LISTED_TEXT ((size_t)8 << 20)

struct listing {
	struct entry *entries;
	size_t count, text_len;
};

static int send_file_order(struct service *service, const struct token *token, const char *id,
			   const char *action, const char *path, int64_t offset, struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };

	if (workspace_use(service, token, id, &workspace, err) < 0)
		return -1;
	if (strlen(path) >= PATH_MAX)
		return error_set(err, ERR_INVALID_PATH, "a path may have at most %d bytes",
				 PATH_MAX - 1);
	return workspace_order(service, &workspace, action, path, offset, err);
}

int workspace_read(struct service *service, const struct token *token, const char *id,
		   const char *path, int64_t offset, size_t max, struct buf *data, int64_t *size,
		   struct error *err)
{
	auto_close int connection = send_file_order(service, token, id, "read", path, offset, err);
	auto_entry struct entry entry = { 0 };
	size_t left;

	if (connection < 0 || entry_receive(connection, &entry, err) < 0)
		return -1;
	*size = entry.size;
	for (left = MIN((size_t)MAX(entry.size - offset, 0), max); left;) {
		int got =
			entry_read(connection, buf_reserve(data, ENTRY_CHUNK), (int64_t)left, err);

		if (got < 0)
			return -1;
		buf_resize(data, data->len + (size_t)got);
		left -= (size_t)got;
	}
	return 0;
}

int workspace_read_into(struct service *service, const struct token *token, const char *id,
			const char *path, int file, struct error *err)
{
	auto_close int connection = send_file_order(service, token, id, "read", path, 0, err);
	auto_entry struct entry entry = { 0 };

	if (connection < 0 || entry_receive(connection, &entry, err) < 0)
		return -1;
	/* No step can make so large a file, but a faulty runner could say that there is one. */
	if (entry.size > 2 * service->config->policy.limits.workspace_size)
		return error_set(err, ERR_TOO_LARGE,
				 "'%.200s' is more than twice limits.workspace_size", path);
	return entry_copy(connection, file, entry.size, err);
}

static int announce_file(int connection, const char *path, int64_t size, struct error *err)
{
	auto_entry struct entry entry = { xstrdup(ENTRY_FILE), xstrdup(path), .size = size };

	return entry_send(connection, &entry, err);
}

int workspace_write(struct service *service, const struct token *token, const char *id,
		    const char *path, const struct buf *data, struct error *err)
{
	auto_close int connection = send_file_order(service, token, id, "write", path, 0, err);
	struct error fault;
	bool sent;

	if (connection < 0)
		return -1;
	sent = announce_file(connection, path, (int64_t)data->len, &fault) == 0 &&
	       write_all(connection, data->data, data->len, &fault) == 0;
	return workspace_end_write(connection, sent ? NULL : &fault, err);
}

int workspace_write_from(struct service *service, const struct token *token, const char *id,
			 const char *path, int file, struct error *err)
{
	auto_close int connection = send_file_order(service, token, id, "write", path, 0, err);
	struct error fault;
	struct stat status;
	bool sent;

	if (connection < 0)
		return -1;
	if (fstat(file, &status) < 0)
		return error_sys(err, "cannot measure the file");
	sent = announce_file(connection, path, status.st_size, &fault) == 0 &&
	       entry_copy(file, connection, status.st_size, &fault) == 0;
	return workspace_end_write(connection, sent ? NULL : &fault, err);
}

int workspace_remove(struct service *service, const struct token *token, const char *id,
		     const char *path, struct error *err)
{
	auto_close int connection = send_file_order(service, token, id, "remove", path, 0, err);
	auto_entry struct entry end = { 0 };

	return connection < 0 || entry_receive(connection, &end, err) < 0 ? -1 : 0;
}

static void listing_release(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		entry_release(&listing->entries[i]);
	free(listing->entries);
}

/* Takes over the entry, unless the listing is full. */
static bool listing_add(struct listing *listing, struct entry *entry)
{
	const char *texts[] = { entry->kind, entry->path, entry->target, entry->message };

	for (size_t i = 0; i < COUNT(texts); i++)
		listing->text_len += texts[i] ? strlen(texts[i]) : 0;
	if (listing->count == MAX_LISTED || listing->text_len > MAX_LISTED_TEXT)
		return false;
	*append(listing->entries, listing->count) = *entry;
	*entry = (struct entry){ 0 };
	return true;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->path, ((const struct entry *)b)->path);
}

static json_t *view_entry(const struct entry *entry)
{
	char text[TIMESTAMP_SIZE];
	json_t *json = json_object();

	json_put_text(json, "name", entry->path);
	json_put_text(json, "type", entry->kind);
	json_put_number(json, "size", entry->size);
	json_put_number(json, "mode", entry->mode);
	json_put_text(json, "modified_at",
		      format_timestamp(MIN(entry->modified, UINT32_MAX) * SECOND, text));
	json_put_text(json, "target", entry->target);
	return json;
}

int workspace_list_directory(struct service *service, const struct token *token, const char *id,
			     const char *path, json_t **json, struct error *err)
{
	auto_close int connection = send_file_order(service, token, id, "list", path, 0, err);
	auto_with(listing_release) struct listing listing = { 0 };
	auto_entry struct entry entry = { 0 };
	json_t *entries;
	int more;

	if (connection < 0)
		return -1;
	while ((more = entry_receive(connection, &entry, err)) > 0 && listing_add(&listing, &entry))
		continue;
	if (more < 0)
		return -1;
	if (listing.count)
		qsort(listing.entries, listing.count, sizeof(entry), compare_names);
	entries = json_array();
	for (size_t i = 0; i < listing.count; i++)
		json_array_append_new(entries, view_entry(&listing.entries[i]));
	*json = json_pack("{s:o, s:b}", "entries", entries, "truncated", more);
	return 0;
}
