/*
 * Frames carry a stream of bytes through a CI log, which rewrites line ends, obeys some lines as
 * commands, and masks whatever looks like a secret. Base64 can look like a secret; short groups of
 * lowercase hex should not. If they are changed all the same, a running checksum shows it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

/* Where a stream has got to. All zeros is its start. */
struct frame_position {
	int64_t frames;
	int64_t bytes;
	uint32_t checksum; /* CRC-32 of every byte so far */
};

/* Adds a line by which a reader can find one stream in a log that has several. */
void frame_encode_title(const char *title, struct buf *out);

/* Adds lines that carry `data` to `out`. */
void frame_encode(struct frame_position *at, const void *data, size_t len, struct buf *out);

/* Adds the trailer, without which a stream counts as cut off. */
void frame_encode_end(struct frame_position *at, struct buf *out);

/* All zeros is a new reader. */
struct frame_reader {
	struct frame_position at;
	const char *sought; /* if set, everything up to this title is passed over */
	struct buf line;
	bool ended; /* the trailer has been read, and matched */
};

/*
 * Takes the next piece of a log, and adds the bytes of each sound frame to `out`. Other lines are
 * passed over, and so is everything after the trailer. A frame that is changed, missing or out of
 * order is the error "log_damaged".
 */
int frame_read(struct frame_reader *reader, const char *log, size_t len, struct buf *out,
	       struct error *err);

void frame_reader_release(struct frame_reader *reader);
