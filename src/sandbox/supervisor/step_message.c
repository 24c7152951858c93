#include "supervisor/step_message.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/io.h"
#include "base/message.h"

#define STEP_MESSAGE_HEADER offsetof(struct step_message, text)

int step_message_pair(int *ours, int *theirs, struct error *err)
{
	return make_socket_pair(SOCK_SEQPACKET, ours, theirs, err);
}

static void send_step_message(int socket, struct step_message *message, const char *text, int fd)
{
	size_t len = MIN(strlen(text), sizeof(message->text) - 1);
	struct error ignored;

	memcpy(message->text, text, len);
	message_send(socket, message, STEP_MESSAGE_HEADER + len, &fd, fd >= 0, &ignored);
}

void step_message_send(int socket, enum step_message_kind kind, int status, const char *text,
		       int fd)
{
	send_step_message(socket, &(struct step_message){ .kind = kind, .status = status },
			  text ? text : "", fd);
}

void step_message_send_file(int socket, const char *path, const struct stat *status, int fd)
{
	send_step_message(socket, &(struct step_message){ .kind = MESSAGE_FILE, .file = *status },
			  path, fd);
}

void step_message_send_error(int socket, const struct error *err)
{
	struct step_message message = { .kind = MESSAGE_FAILED };

	memcpy(message.code, err->code, sizeof(message.code));
	send_step_message(socket, &message, err->message, -1);
}

enum step_message_kind step_message_receive(int socket, struct step_message *message, int *fd)
{
	struct error ignored;

	*message = (struct step_message){ 0 };
	if (message_receive(socket, message, sizeof(*message) - 1, fd, fd != NULL, &ignored) <
	    (ssize_t)STEP_MESSAGE_HEADER)
		message->kind = MESSAGE_HANGUP;
	message->code[sizeof(message->code) - 1] = '\0';
	return message->kind;
}

int step_message_expect(int socket, enum step_message_kind kind, int *fd, struct error *err)
{
	struct step_message message;

	if (step_message_receive(socket, &message, fd) == kind)
		return 0;
	if (message.kind == MESSAGE_FAILED)
		return error_set(err, code_from_text(message.code), "%s", message.text);
	return error_set(err, ERR_SANDBOX_DIED, "the sandbox was killed while it was being set up");
}
