#include "supervisor/note.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/io.h"
#include "base/message.h"

#define NOTE_HEADER offsetof(struct note, text)

int note_pair(int *ours, int *theirs, struct error *err)
{
	return make_socket_pair(SOCK_SEQPACKET, ours, theirs, err);
}

static void post_note(int socket, struct note *note, const char *text, int fd)
{
	size_t len = MIN(strlen(text), sizeof(note->text) - 1);
	struct error ignored;

	memcpy(note->text, text, len);
	message_send(socket, note, NOTE_HEADER + len, &fd, fd >= 0, &ignored);
}

void note_send(int socket, enum note_kind kind, int status, const char *text, int fd)
{
	post_note(socket, &(struct note){ .kind = kind, .status = status }, text ? text : "", fd);
}

void note_send_file(int socket, const char *path, const struct stat *status, int fd)
{
	post_note(socket, &(struct note){ .kind = NOTE_FILE, .file = *status }, path, fd);
}

void note_send_error(int socket, const struct error *err)
{
	struct note note = { .kind = NOTE_FAILED };

	memcpy(note.code, err->code, sizeof(note.code));
	post_note(socket, &note, err->message, -1);
}

enum note_kind note_receive(int socket, struct note *note, int *fd)
{
	struct error ignored;

	*note = (struct note){ 0 };
	if (message_receive(socket, note, sizeof(*note) - 1, fd, fd != NULL, &ignored) <
	    (ssize_t)NOTE_HEADER)
		note->kind = NOTE_HANGUP;
	note->code[sizeof(note->code) - 1] = '\0';
	return note->kind;
}

int note_expect(int socket, enum note_kind kind, int *fd, struct error *err)
{
	struct note note;

	if (note_receive(socket, &note, fd) == kind)
		return 0;
	if (note.kind == NOTE_FAILED)
		return error_set(err, note.code, "%s", note.text);
	return error_set(err, ERR_SANDBOX_DIED, "the sandbox was killed while it was being set up");
}
