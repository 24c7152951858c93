#include "wire/entry.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/io.h"
#include "wire/record.h"

#define ENTRY_KIND "ranproof-entry"
#define ENTRY_MAX_BYTES 65536

static const struct record_field entry_fields[] = {
	{ "kind", RECORD_STRING, offsetof(struct entry, kind) },
	{ "path", RECORD_STRING, offsetof(struct entry, path) },
	{ "target", RECORD_STRING, offsetof(struct entry, target) },
	{ "size", RECORD_NUMBER, offsetof(struct entry, size) },
	{ "mode", RECORD_NUMBER, offsetof(struct entry, mode) },
	{ "modified", RECORD_NUMBER, offsetof(struct entry, modified) },
	{ "code", RECORD_STRING, offsetof(struct entry, code) },
	{ "message", RECORD_STRING, offsetof(struct entry, message) },
	{ NULL },
};

int entry_send(int socket, const struct entry *entry, struct error *err)
{
	auto_buf struct buf text = { 0 };

	record_encode(&text, ENTRY_KIND, entry_fields, entry);
	return write_all(socket, text.data, text.len, err);
}

int entry_send_end(int socket, const struct error *fault, struct error *err)
{
	auto_entry struct entry end = { .code = fault ? xstrdup(fault->code) : NULL,
					.message = fault ? xstrdup(fault->message) : NULL };

	return entry_send(socket, &end, err);
}

int entry_receive(int socket, struct entry *entry, struct error *err)
{
	auto_buf struct buf text = { 0 };

	entry_release(entry);
	if (record_receive(socket, &text, ENTRY_MAX_BYTES, err) < 0 ||
	    record_decode(&text, ENTRY_KIND, entry_fields, entry, err) < 0)
		return error_retry(err, ERR_RUNNER_LOST, 1, "the files stopped coming: %s",
				   err->message);
	if (entry->code)
		return error_set(err, code_from_text(entry->code), "%s",
				 entry->message ? entry->message : "");
	if (entry->kind && !entry->path)
		return error_set(err, ERR_INVALID_PATH, "an entry has no path");
	return entry->kind != NULL;
}

int entry_read(int fd, void *data, int64_t len, struct error *err)
{
	ssize_t got;

	do
		got = read(fd, data, (size_t)MIN(len, ENTRY_CHUNK));
	while (got < 0 && errno == EINTR);
	if (got == 0)
		return error_set(
			err, ERR_FILE_CHANGED,
			"a file ended early, as if it shrank while it was read; try again");
	return got < 0 ? error_sys(err, "cannot read") : (int)got;
}

int entry_copy(int from, int to, int64_t size, struct error *err)
{
	char chunk[ENTRY_CHUNK];

	for (int got; size > 0; size -= got)
		if ((got = entry_read(from, chunk, size, err)) < 0 ||
		    write_all(to, chunk, (size_t)got, err) < 0)
			return -1;
	return 0;
}

void entry_release(struct entry *entry)
{
	record_release_fields(entry_fields, entry);
	*entry = (struct entry){ 0 };
}
