/*
 * Documents of `key value` lines, read and written from one table of fields. Jobs are such
 * documents. docs/internals/wire-format.md describes the syntax.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

enum record_type {
	RECORD_FLAG,   /* bool: the key alone */
	RECORD_NUMBER, /* int64_t, never negative */
	RECORD_STRING, /* char * */
	RECORD_LIST,   /* struct list: a line an item */
	RECORD_BYTES,  /* struct buf: its lines' values, joined */
};

/* A table of these ends with a NULL key. A member that is zero or empty is not written. */
struct record_field {
	const char *key;
	enum record_type type;
	size_t offset;
};

struct record_reader {
	const char *next, *end;
	int line;
	char key[32];
	struct buf value; /* unescaped */
};

void record_put(struct buf *out, const char *key, const char *value);
void record_put_fields(struct buf *out, const struct record_field *fields, const void *base);

/* Starts reading `text`, whose first line must be `kind` and the one version that we know. */
int record_open(struct record_reader *reader, const struct buf *text, const char *kind,
		struct error *err);

/* Reads a line. Returns 1, or 0 for the closing `end`. */
int record_next(struct record_reader *reader, struct error *err);

/* Stores the current line in the member of `base` that it names. An unknown key is an error. */
int record_store(const struct record_reader *reader, const struct record_field *fields, void *base,
		 struct error *err);

void record_release_fields(const struct record_field *fields, void *base);
void record_reader_release(struct record_reader *reader);

/* Reads all of `text`, a document of this `kind`, into the members of `base`. */
int record_decode(const struct buf *text, const char *kind, const struct record_field *fields,
		  void *base, struct error *err);

/* The reverse. */
void record_encode(struct buf *out, const char *kind, const struct record_field *fields,
		   const void *base);

/* Reads one document from `fd`, and not a byte past its `end` line. */
int record_receive(int fd, struct buf *text, size_t max, struct error *err);
