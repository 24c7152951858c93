#include "wasm/host.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/utf8.h"
#include "wasm/call.h"

/* The caller frees it. */
static char *text_of(js_value string)
{
	auto_value js_value buffer = quickjs_sure(quickjs_encode(string));
	size_t len;
	const char *bytes = quickjs_bytes(buffer, &len);

	return xstrndup(bytes, len);
}

static js_value host_lookup(const js_value *arguments)
{
	auto_free char *name = text_of(arguments[0]);

	return quickjs_new_function(name);
}

/* Sends two buffers as one call. */
static js_value host_send(const js_value *arguments)
{
	struct iovec parts[2];

	for (size_t i = 0; i < COUNT(parts); i++)
		parts[i].iov_base = (char *)quickjs_bytes(arguments[i], &parts[i].iov_len);
	if (writev(HOST_SOCKET, parts, COUNT(parts)) < 0)
		_exit(1);
	return quickjs_new_undefined();
}

static js_value host_receive(const js_value *arguments)
{
	static char answer[CALL_MAX_SIZE];
	ssize_t len = read(HOST_SOCKET, answer, sizeof(answer));

	(void)arguments;
	if (len <= 0)
		_exit(1);
	return quickjs_new_buffer(answer, (size_t)len);
}

static js_value host_encode(const js_value *arguments)
{
	return quickjs_encode(arguments[0]);
}

/* Puts U+FFFD for what is not UTF-8. That copy is outside the limit on memory: keep it small. */
static js_value host_decode(const js_value *arguments)
{
	auto_buf struct buf text = { 0 };
	size_t len;
	const char *bytes = quickjs_bytes(arguments[0], &len);

	utf8_repair(&text, bytes, len);
	return quickjs_new_string(text.data, text.len);
}

/* Throws a syntax error at once. Anything else settles the promise that it returns. */
static js_value host_evaluate(const js_value *arguments)
{
	auto_free char *source = text_of(arguments[0]);

	return quickjs_evaluate(source, strlen(source), "snippet.js", QUICKJS_ASYNC_SCRIPT);
}

/* For at most an hour. */
static js_value host_sleep(const js_value *arguments)
{
	double ms = quickjs_number(arguments[0]);
	int64_t ns = ms > 0 ? (int64_t)((ms < HOUR ? ms : HOUR) * 1e6) : 0;

	nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL);
	return quickjs_new_undefined();
}

static js_value host_seed(const js_value *arguments)
{
	char seed[16];

	(void)arguments;
	if (syscall(SYS_getrandom, seed, sizeof(seed), 0) != sizeof(seed))
		_exit(1);
	return quickjs_new_buffer(seed, sizeof(seed));
}

js_value host_call(const char *name, const js_value *arguments)
{
	static const struct {
		const char *name;
		js_value (*function)(const js_value *arguments);
	} functions[] = {
		{ "lookup", host_lookup }, { "send", host_send },     { "receive", host_receive },
		{ "encode", host_encode }, { "decode", host_decode }, { "evaluate", host_evaluate },
		{ "sleep", host_sleep },   { "seed", host_seed },
	};

	for (size_t i = 0; i < COUNT(functions); i++)
		if (streq(functions[i].name, name))
			return functions[i].function(arguments);
	return quickjs_new_undefined();
}
