/* A tool of the build: starts QuickJS, runs the prelude in it, and saves its memory. */
#include <stdio.h>

#include "base/io.h"
#include "wasm/host.h"

#define MAX_SCRIPT ((size_t)1 << 20)

static _Noreturn void die(const char *message)
{
	fprintf(stderr, "make-image: %s\n", message);
	exit(1);
}

static void on_failure(void)
{
	die("the prelude failed; `node --check` finds a syntax error");
}

static js_value evaluate_file(const char *path)
{
	auto_buf struct buf text = { 0 };
	struct error err;

	if (read_file(path, &text, MAX_SCRIPT, &err) < 0)
		die(err.message);
	return quickjs_sure(quickjs_evaluate(text.data, text.len, path, QUICKJS_SCRIPT));
}

int main(int argc, char **argv)
{
	/* The prelude makes no promise, and so has none rejected. */
	static const struct quickjs_host host = { .call = host_call,
						  .out_of_memory = on_failure,
						  .crashed = on_failure };
	auto_buf struct buf image = { 0 };
	js_value prelude, arguments[3];
	struct error err;

	if (argc != 5)
		die("usage: make-image prelude.js text.js state.js OUTPUT");
	quickjs_create(&host);
	prelude = evaluate_file(argv[1]);
	arguments[0] = quickjs_new_function("lookup");
	arguments[1] = evaluate_file(argv[2]);
	arguments[2] = evaluate_file(argv[3]);
	quickjs_save(quickjs_sure(quickjs_call(prelude, arguments, COUNT(arguments))), &image);
	if (write_file(argv[4], image.data, image.len, 0644, &err) < 0)
		die(err.message);
	return 0;
}
