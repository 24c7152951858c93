/* Tar archives to entries and back. libarchive touches no file here but the archive itself. */
#include <archive.h>
#include <archive_entry.h>
#include <sys/param.h>

#include "base/io.h"
#include "base/text.h"
#include "runs/workspace_runner.h"
#include "runs/workspaces.h"
#include "wire/entry.h"

/* Room in an archive for headers. A runner keeps the files to twice limits.workspace_size. */
#define HEADER_ROOM ((int64_t)1 << 30)

static void free_archive(struct archive **archive)
{
	archive_free(*archive);
}

static void free_header(struct archive_entry **header)
{
	archive_entry_free(*header);
}

static int archive_fault(struct archive *archive, struct code code, struct error *err)
{
	const char *text = archive_error_string(archive);

	return error_set(err, code, "cannot use the archive: %s", text ? text : "it is damaged");
}

static int pack_entry(struct archive *archive, const struct entry *entry, int connection,
		      struct error *err)
{
	auto_with(free_header) struct archive_entry *header = archive_entry_new();
	char chunk[ENTRY_CHUNK];

	archive_entry_copy_pathname(header, entry->path);
	archive_entry_copy_symlink(header, entry->target);
	archive_entry_set_filetype(header, streq(entry->kind, ENTRY_FILE) ? AE_IFREG
					   : entry->target                ? AE_IFLNK
									  : AE_IFDIR);
	archive_entry_set_perm(header, (mode_t)entry->mode);
	archive_entry_set_size(header, entry->size);
	archive_entry_set_mtime(header, entry->modified, 0);
	if (archive_write_header(archive, header) < ARCHIVE_WARN)
		return archive_fault(archive, ERR_SYSTEM, err);
	for (int64_t left = entry->size, got; left > 0; left -= got) {
		if ((got = entry_read(connection, chunk, left, err)) < 0)
			return -1;
		if (archive_write_data(archive, chunk, (size_t)got) != got)
			return archive_fault(archive, ERR_SYSTEM, err);
	}
	return 0;
}

int workspace_pack(struct service *service, const struct token *token, const char *id, int file,
		   struct error *err)
{
	auto_with(free_archive) struct archive *archive = archive_write_new();
	auto_workspace struct workspace workspace = { 0 };
	auto_entry struct entry entry = { 0 };
	auto_close int connection = -1;
	int64_t room = 2 * service->config->policy.limits.workspace_size + HEADER_ROOM;
	int more;

	if (workspace_use(service, token, id, &workspace, err) < 0 ||
	    (connection = workspace_order(service, &workspace, "export", NULL, 0, err)) < 0)
		return -1;
	/* GNU's format takes a name as bytes, of any length. */
	if (archive_write_set_format_gnutar(archive) < 0 ||
	    archive_write_open_fd(archive, file) < 0)
		return archive_fault(archive, ERR_SYSTEM, err);
	while ((more = entry_receive(connection, &entry, err)) > 0) {
		if (archive_filter_bytes(archive, 0) + entry.size > room)
			return error_set(err, ERR_TOO_LARGE,
					 "the archive is far larger than limits.workspace_size");
		if (pack_entry(archive, &entry, connection, err) < 0)
			return -1;
	}
	if (more == 0 && archive_write_close(archive) < 0)
		return archive_fault(archive, ERR_SYSTEM, err);
	return more;
}

static struct entry read_header(struct archive_entry *header)
{
	const char *hard_link = archive_entry_hardlink(header);
	mode_t type = hard_link ? 0 : archive_entry_filetype(header);

	return (struct entry){
		.kind = xstrdup(hard_link          ? ENTRY_HARD_LINK
				: type == AE_IFREG ? ENTRY_FILE
				: type == AE_IFDIR ? ENTRY_DIRECTORY
				: type == AE_IFLNK ? ENTRY_LINK
						   : ENTRY_OTHER),
		.path = xstrdup(archive_entry_pathname(header)),
		.target = xstrdup(hard_link ? hard_link : archive_entry_symlink(header)),
		.size = type == AE_IFREG ? MAX(archive_entry_size(header), 0) : 0,
		.mode = archive_entry_perm(header),
		.modified = MAX(archive_entry_mtime(header), 0),
	};
}

static int unpack_entry(struct archive *archive, struct archive_entry *header, int connection,
			struct error *err)
{
	auto_entry struct entry entry = read_header(header);
	char chunk[ENTRY_CHUNK];

	if (entry_send(connection, &entry, err) < 0)
		return -1;
	for (int64_t left = entry.size, got; left > 0; left -= got) {
		if ((got = archive_read_data(archive, chunk, (size_t)MIN(left, ENTRY_CHUNK))) <= 0)
			return archive_fault(archive, ERR_INVALID_ARCHIVE, err);
		if (write_all(connection, chunk, (size_t)got, err) < 0)
			return -1;
	}
	return 0;
}

static int unpack_all(int file, int connection, struct error *err)
{
	auto_with(free_archive) struct archive *archive = archive_read_new();
	struct archive_entry *header;
	int status;

	if (archive_read_support_format_tar(archive) < 0 ||
	    archive_read_support_filter_gzip(archive) < 0 ||
	    archive_read_open_fd(archive, file, ENTRY_CHUNK) < 0)
		return archive_fault(archive, ERR_INVALID_ARCHIVE, err);
	/* ARCHIVE_WARN means that a name is not valid in our locale. It is then kept as it is. */
	while ((status = archive_read_next_header(archive, &header)) == ARCHIVE_OK ||
	       status == ARCHIVE_WARN)
		if (unpack_entry(archive, header, connection, err) < 0)
			return -1;
	return status == ARCHIVE_EOF ? 0 : archive_fault(archive, ERR_INVALID_ARCHIVE, err);
}

int workspace_unpack(struct service *service, const struct token *token, const char *id, int file,
		     struct error *err)
{
	auto_workspace struct workspace workspace = { 0 };
	auto_close int connection = -1;
	struct error fault;

	if (workspace_use(service, token, id, &workspace, err) < 0 ||
	    (connection = workspace_order(service, &workspace, "write", NULL, 0, err)) < 0)
		return -1;
	return workspace_end_write(connection,
				   unpack_all(file, connection, &fault) < 0 ? &fault : NULL, err);
}
