/*
 * Memory, and the ownership idiom.
 *
 * Every input has a ceiling, so allocation fails only when the machine does, and then we abort.
 * A local variable that owns something is declared with an auto_ attribute and is released when
 * it leaves scope; steal() marks a hand-over. x_release() drops what a structure holds and leaves
 * it zeroed, and x_free() also drops the structure. Both accept a value that is all zeros.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

#define auto_with(release) __attribute__((cleanup(release)))
#define auto_free auto_with(free_pointer)

/* Returns `pointer` and sets it to NULL. */
#define steal(pointer) ((__typeof__(pointer))steal_pointer(&(pointer)))

/* Adds a zeroed element to `array`, which has `count` of them, and returns its address. */
#define append(array, count)                                                                       \
	((__typeof__(array))append_element(&(array), &(count), sizeof(__typeof__(*(array)))))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t len) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));

/* The copy of NULL is NULL. */
char *xstrdup(const char *text);

/* Frees *slot and puts a copy of `text` there. */
void replace_string(char **slot, const char *text);

void free_pointer(void *address);
void *steal_pointer(void *address);
void *append_element(void *address, size_t *count, size_t size) __attribute__((returns_nonnull));
