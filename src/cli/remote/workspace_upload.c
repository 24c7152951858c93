#include "remote/workspace_upload.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "cli/printer.h"
#include "cli/project_dir.h"
#include "config/repository.h"
#include "http/url.h"
#include "launch/seed.h"
#include "remote/client.h"

/* These only bound our memory. The service applies its own limits. */
#define MAX_CONFIG ((int64_t)1 << 20)
#define MAX_PIPED ((size_t)1 << 30)

char *workspace_route(const char *id, const char *rest, const char *path)
{
	auto_free char *encoded_id = url_encode(id, "");
	auto_free char *encoded_path = url_encode(path, "");

	/* Slashes are encoded too, or libcurl would resolve a ".." against the route. */
	return xasprintf("/v1/workspaces/%s%s%s", encoded_id, rest, encoded_path);
}

static int upload_descriptor(const char *route, int fd, struct error *err)
{
	auto_buf struct buf piped = { 0 };
	struct stat status;
	void *mapped = MAP_FAILED;
	int result;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
		mapped = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (mapped == MAP_FAILED)
		return read_all(fd, &piped, MAX_PIPED, err) < 0
			       ? -1
			       : client_transfer("PUT", route, buf_text(&piped), piped.len, err);
	result = client_transfer("PUT", route, mapped, (size_t)status.st_size, err);
	munmap(mapped, (size_t)status.st_size);
	return result;
}

int upload_file(const char *route, const char *file, struct error *err)
{
	auto_close int fd = streq(file, "-") ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? error_sys(err, "cannot open '%s'", file)
		      : upload_descriptor(route, fd, err);
}

static void free_archive(struct archive **archive)
{
	archive_free(*archive);
}

static int pack_fault(struct archive *archive, struct error *err)
{
	const char *text = archive_error_string(archive);

	return error_set(err, ERR_SYSTEM, "%s", text ? text : "cannot make an archive");
}

static int pack_entry(struct archive *disk, struct archive_entry *entry, size_t prefix,
		      struct archive *tar, struct error *err)
{
	auto_free char *path = xasprintf(".%s", archive_entry_pathname(entry) + prefix);
	mode_t type = archive_entry_filetype(entry);
	char chunk[65536];
	ssize_t len = 0;

	if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK)
		return 0;
	archive_entry_copy_pathname(entry, path);
	if (archive_write_header(tar, entry) < ARCHIVE_WARN)
		return pack_fault(tar, err);
	while (type == AE_IFREG && (len = archive_read_data(disk, chunk, sizeof(chunk))) > 0)
		if (archive_write_data(tar, chunk, (size_t)len) < 0)
			return pack_fault(tar, err);
	return len < 0 ? pack_fault(disk, err) : 0;
}

/* `dir` has no link in it, and no slash at its end. */
static int pack_directory(const char *dir, int file, struct error *err)
{
	auto_with(free_archive) struct archive *disk = archive_read_disk_new();
	auto_with(free_archive) struct archive *tar = archive_write_new();
	struct archive_entry *entry;
	int status;

	if (archive_write_set_format_gnutar(tar) < 0 || archive_write_open_fd(tar, file) < 0)
		return pack_fault(tar, err);
	archive_read_disk_set_behavior(disk, ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL |
						     ARCHIVE_READDISK_NO_FFLAGS);
	if (archive_read_disk_open(disk, dir) < 0)
		return pack_fault(disk, err);
	while ((status = archive_read_next_header(disk, &entry)) == ARCHIVE_OK) {
		archive_read_disk_descend(disk);
		if (pack_entry(disk, entry, strlen(dir), tar, err) < 0)
			return -1;
	}
	if (status != ARCHIVE_EOF)
		return pack_fault(disk, err);
	return archive_write_close(tar) < 0 ? pack_fault(tar, err) : 0;
}

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

/* `archive` is what tmpfile() gave. It is left ready to read. */
static int pack_project(const char *dir, FILE *archive, struct error *err)
{
	auto_seed struct seed seed = { 0 };
	auto_free char *state_dir = NULL, *real = NULL;
	struct error why;

	if (check_project_dir(dir, err) < 0 || user_state_dir(&state_dir, err) < 0)
		return -1;
	/* Whoever takes the archive limits its size. */
	if (!seed_prepare(&seed, dir, state_dir, INT64_MAX, &why))
		print_note("%s", why.message);
	real = realpath(seed.dir, NULL);
	if (!real || !archive)
		return error_sys(err, "cannot make an archive of '%s'", dir);
	if (pack_directory(real, fileno(archive), err) < 0)
		return error_wrap(err, "cannot pack '%s'", dir);
	lseek(fileno(archive), 0, SEEK_SET);
	return 0;
}

int upload_directory(const char *id, const char *dir, struct error *err)
{
	auto_free char *route = workspace_route(id, "/archive", "");
	auto_with(close_stream) FILE *archive = tmpfile();

	if (pack_project(dir, archive, err) < 0)
		return -1;
	return upload_descriptor(route, fileno(archive), err);
}

int archive_directory(const char *dir, size_t max, struct buf *tar, struct error *err)
{
	auto_with(close_stream) FILE *archive = tmpfile();

	if (pack_project(dir, archive, err) < 0)
		return -1;
	if (read_all(fileno(archive), tar, max, err) < 0)
		return error_wrap(err, "cannot send '%s'", dir);
	return 0;
}

int upload_project(const char *dir, char **id, struct error *err)
{
	auto_json json_t *request = json_object(), *workspace = NULL;
	auto_buf struct buf config = { 0 };
	auto_free char *name = NULL;
	const char *made;
	struct error ignored;

	if (check_project_dir(dir, err) < 0 ||
	    project_read(dir, MAX_CONFIG, &name, &config, err) < 0)
		return -1;
	json_put_text(request, "config", buf_text(&config));
	if (client_call("POST", "/v1/workspaces", request, &workspace, err) < 0)
		return -1;
	if (!(made = json_text_at(workspace, "id")))
		return error_set(err, ERR_SERVICE_FAILED,
				 "RANPROOF_URL did not answer with a workspace");
	if (upload_directory(made, dir, err) < 0) {
		discard_workspace(made, &ignored);
		return error_wrap(err, "cannot upload '%s'", dir);
	}
	*id = xstrdup(made);
	return 0;
}

int discard_workspace(const char *id, struct error *err)
{
	auto_free char *route = workspace_route(id, "", "");

	return client_transfer("DELETE", route, NULL, 0, err);
}
