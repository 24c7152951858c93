/*
 * This process's one instance of QuickJS, which is WebAssembly that wasm2c has translated. Nothing
 * that it returns is trusted: every address is checked against its memory.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

/* The address of a JavaScript value, which may be the mark of an exception. */
typedef uint32_t js_value;

#define auto_value auto_with(quickjs_release)

#define QUICKJS_SCRIPT 0
#define QUICKJS_ASYNC_SCRIPT (1 << 7) /* may await, and gives a promise of { value } */

#define QUICKJS_MAX_ARGUMENTS 3

struct quickjs_host {
	/* Carries out the function `name`. The arguments are borrowed, and the result is given. */
	js_value (*call)(const char *name, const js_value *arguments);

	/* A promise was rejected with no handler, or has since been given one. Borrows both. */
	void (*rejected)(js_value promise, js_value reason, int handled);

	/* These two must not return. */
	void (*out_of_memory)(void);
	void (*crashed)(void);
};

/* Starts QuickJS from nothing. Until quickjs_begin(), it has neither time nor randomness. */
void quickjs_create(const struct quickjs_host *functions);

/* Adds QuickJS's whole state to `image`. quickjs_restore() will return the value `kept`. */
void quickjs_save(js_value kept, struct buf *image);

/*
 * Starts QuickJS from an image, which must be aligned to a page. Its pages are moved, not copied.
 */
int quickjs_restore(const struct quickjs_host *functions, const char *image, size_t len,
		    js_value *kept, struct error *err);

/* Starts the clocks, takes over faults, and caps the instance's memory. */
void quickjs_begin(int64_t memory_bytes);

js_value quickjs_evaluate(const char *source, size_t len, const char *file, int kind);
js_value quickjs_call(js_value function, const js_value *arguments, size_t count);
js_value quickjs_member(js_value object, const char *name);

/* Runs the callbacks of promises until there are none. */
void quickjs_run_jobs(void);

/* Crashes if `value` marks an exception, and otherwise returns it. */
js_value quickjs_sure(js_value value);

js_value quickjs_new_undefined(void);
js_value quickjs_new_number(double number);
js_value quickjs_new_string(const char *text, size_t len);
js_value quickjs_new_buffer(const void *data, size_t len);
js_value quickjs_new_function(const char *name);

double quickjs_number(js_value value);

/* The bytes of an ArrayBuffer, which last as long as it does. */
const char *quickjs_bytes(js_value buffer, size_t *len);

/* An ArrayBuffer of a string's UTF-8. */
js_value quickjs_encode(js_value string);

void quickjs_release(js_value *value);
