/* The functions that prelude.js is given. They run in the guest, so none does more than compute. */
#pragma once

#include "wasm/quickjs.h"

/* A guest's socket to its driver. It takes the place of standard input. */
#define HOST_SOCKET 0

/* The `call` of a quickjs_host. "lookup" returns each of the others, by its name. */
js_value host_call(const char *name, const js_value *arguments);
