/* What the fuzz targets share. Each defines fuzz(), which aborts if a parser breaks a promise. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/buf.h"

#define require(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

void fuzz(const struct buf *input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

_Noreturn void broken(const char *file, int line, const char *condition);

bool same_bytes(const struct buf *a, const struct buf *b);

/* A small size to cut the input by. It changes with the input, so that all cuts get tried. */
size_t piece_size(const struct buf *input);

/* Adds `text` to `out`, with CRLF for each LF. */
void add_with_returns(struct buf *out, const struct buf *text);
