#include "wasm/call.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

#define MAX_NUMBER ((int64_t)1 << 53)

bool call_decode(const char *message, size_t len, struct call *call)
{
	const char *words[3], *end = message + len;

	for (size_t i = 0; i < COUNT(words); i++) {
		words[i] = message;
		message += strlen(message) + 1;
		if (message > end)
			return false;
	}
	*call = (struct call){
		.name = words[0], .path = words[2], .data = message, .len = (size_t)(end - message)
	};
	return call->len <= CALL_MAX_DATA && parse_number(words[1], MAX_NUMBER, &call->number);
}
