/* Notes: what the supervisor and its children tell each other, one to a packet. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"

enum note_kind {
	NOTE_HANGUP,    /* not sent: the peer is gone */
	NOTE_FAILED,    /* code, text */
	NOTE_READY,     /* for the next NOTE_GO; a command's second may carry the proxy's socket */
	NOTE_GO,        /* from the supervisor; a command's first may carry the door's socket */
	NOTE_EXITED,    /* status: from wait(). Every process but init is gone */
	NOTE_FILE,      /* file, text: a collected file and its path. It comes open */
	NOTE_CONTACTED, /* text: HOST:PORT */
	NOTE_DENIED,    /* text: HOST:PORT */
	NOTE_DONE,      /* init's last, unless that is NOTE_FAILED */
};

struct note {
	enum note_kind kind;
	int status;
	struct stat file;
	char code[ERROR_CODE_SIZE];
	char text[PATH_MAX];
};

int note_pair(int *ours, int *theirs, struct error *err);

/*
 * `text` may be NULL, and `fd` -1. There is no result: if the peer is gone, the next note_receive()
 * says so. Safe in a signal handler.
 */
void note_send(int socket, enum note_kind kind, int status, const char *text, int fd);

void note_send_file(int socket, const char *path, const struct stat *status, int fd);
void note_send_error(int socket, const struct error *err);

/* Waits for a note. *fd, unless `fd` is NULL, becomes the descriptor that came with it or -1. */
enum note_kind note_receive(int socket, struct note *note, int *fd);

/* Waits for a note that must be of this kind. NOTE_FAILED becomes the error that it carries. */
int note_expect(int socket, enum note_kind kind, int *fd, struct error *err);
