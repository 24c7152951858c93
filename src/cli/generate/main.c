/* ranproof-generate DIR: writes DIR/man and DIR/completions. Only the build runs it. */
#include <stdio.h>

#include "base/io.h"
#include "cli/generate/generate.h"

static int save(const char *root, const char *folder, const char *name, const struct buf *text,
		struct error *err)
{
	auto_free char *dir = xasprintf("%s/%s", root, folder),
		       *path = xasprintf("%s/%s", dir, name);

	if (make_directories(dir, 0755, err) < 0)
		return -1;
	return write_file(path, text->data, text->len, 0644, err);
}

static int save_page(const char *root, const struct topic *topic, struct error *err)
{
	auto_free char *name = man_name(topic), *file = xasprintf("%s.1", name);
	auto_buf struct buf text = { 0 };

	man_page(&text, topic);
	return save(root, "man", file, &text, err);
}

static int save_all(const char *root, struct error *err)
{
	static const struct {
		const char *file;
		void (*write)(struct buf *out);
	} shells[] = {
		{ "ranproof", completion_bash },
		{ "_ranproof", completion_zsh },
		{ "ranproof.fish", completion_fish },
	};

	for (size_t i = 0; i < COUNT(shells); i++) {
		auto_buf struct buf text = { 0 };

		shells[i].write(&text);
		if (save(root, "completions", shells[i].file, &text, err) < 0)
			return -1;
	}
	for_topics(topic)
		if (save_page(root, topic, err) < 0)
			return -1;
	return save_page(root, NULL, err);
}

int main(int argc, char **argv)
{
	struct error err = { .message = "expected a directory" };

	if (argc == 2 && save_all(argv[1], &err) == 0)
		return 0;
	fprintf(stderr, "ranproof-generate: %s\n", err.message);
	return 1;
}
