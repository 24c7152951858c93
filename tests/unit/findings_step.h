/* What the tests of findings share: a step in the directory "app" of a small repository. */
#pragma once

#include "unit.h"

#include "findings/excerpt.h"
#include "findings/findings.h"

struct example {
	struct file_list files;
	struct buf excerpt;
	struct step_output step;
};

#define auto_example auto_with(example_release)

static inline void add_stream(struct buf *excerpt, const char *text)
{
	auto_buf struct buf stream = { 0 };

	buf_puts(&stream, text);
	excerpt_add(excerpt, &stream);
}

/* `files` may be NULL. In `output`, a form feed ends stdout and starts stderr. */
static inline void example_init(struct example *example, const char *files, const char *output)
{
	size_t len = strcspn(output, "\f");
	auto_free char *out = xstrndup(output, len);

	if (files)
		file_list_add(&example->files, files, strlen(files));
	add_stream(&example->excerpt, out);
	add_stream(&example->excerpt, output + len + (output[len] == '\f'));
	example->step = (struct step_output){ "lint", "app", files ? &example->files : NULL,
					      buf_text(&example->excerpt), .failed = true };
}

static inline void example_release(struct example *example)
{
	file_list_release(&example->files);
	buf_release(&example->excerpt);
}
