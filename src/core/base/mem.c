#include "base/mem.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocated(void *memory)
{
	if (!memory) {
		fputs("ranproof: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return allocated(calloc(count ? count : 1, size));
}

void *xrealloc(void *old, size_t size)
{
	return allocated(realloc(old, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return text ? allocated(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t len)
{
	return allocated(strndup(text, len));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return allocated(text);
}

void replace_string(char **slot, const char *text)
{
	char *copy = xstrdup(text);

	free(*slot);
	*slot = copy;
}

void *steal_pointer(void *address)
{
	void *pointer, *null = NULL;

	memcpy(&pointer, address, sizeof(pointer));
	memcpy(address, &null, sizeof(null));
	return pointer;
}

void free_pointer(void *address)
{
	free(steal_pointer(address));
}

void *append_element(void *address, size_t *count, size_t size)
{
	char *array = steal_pointer(address);

	/* Capacity is implicit: the array doubles whenever its length reaches a power of two. */
	if ((*count & (*count - 1)) == 0)
		array = xrealloc(array, (*count ? *count * 2 : 1) * size);
	memcpy(address, &array, sizeof(array));
	return memset(array + (*count)++ * size, 0, size);
}
