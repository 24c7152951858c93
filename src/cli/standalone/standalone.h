/* Runs on a temporary service, whose store is in memory. */
#pragma once

#include "cli/printer.h"
#include "stack/stack.h"

/* Starts the stack, follows one run until it has been cleaned up, and stops the stack. */
int standalone_run(struct stack *stack, const struct request *request, struct printer *printer,
		   json_t **run, struct error *err);

/*
 * Waits for a while until what the run left, such as its branch, has been removed. The store ends
 * with this process, so nothing would remove it later.
 */
void standalone_await_cleaning(struct db *db, const char *id);
