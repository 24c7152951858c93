/*
 * The calls on files that a guest may make. Each does a bounded amount of work on one entry. None
 * follows a link or leaves the root, whatever the path and whatever else is changing the tree.
 */
#pragma once

#include "base/buf.h"
#include "wasm/call.h"
#include "wasm/root.h"

/* Carries out the call, and adds its answer, or its refusal, to `answer`. */
void files_answer(struct root *root, const struct call *call, struct buf *answer);
