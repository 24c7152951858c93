/* A step's output, which is a failure's details too. What comes of it is text, and on real files.
 */
#include "base/utf8.h"
#include "findings/cause.h"
#include "findings/excerpt.h"
#include "fuzz.h"

static void check_text(const char *text, size_t max)
{
	require(*text && strlen(text) <= max && utf8_valid(text, strlen(text)) &&
		!strchr(text, '\033'));
}

static void check_cause(const struct step_output *step, struct cause *cause)
{
	check_text(cause->message, CAUSE_MAX_MESSAGE);
	require(cause->path ? file_list_has(step->files, cause->path) : !cause->line);
	cause_release(cause);
}

static void check_excerpt(const struct buf *stream, struct buf *excerpt)
{
	excerpt_add(excerpt, stream);
	require(excerpt->len <= EXCERPT_MAX_STREAM && strlen(buf_text(excerpt)) == excerpt->len);
	require(utf8_valid(excerpt->data, excerpt->len) && !strchr(buf_text(excerpt), '\033'));
}

/* Inputs are short, so one in a few hundred is repeated until lines must be left out. */
static void check_long_stream(const struct buf *input)
{
	auto_buf struct buf stream = { 0 }, excerpt = { 0 };

	while (input->len % 256 == 255 && stream.len < 2 * EXCERPT_MAX_STREAM)
		buf_add(&stream, input->data, input->len);
	check_excerpt(&stream, &excerpt);
}

void fuzz(const struct buf *input)
{
	static const char paths[] = "a.c\napp/a.c\napp/lib/a.c\napp/a.py\napp/t/a.js\napp/go.mod\n"
				    "app/a_test.go\napp/pkg/a_test.go\napp/src/ex/A.java\n";
	const struct failure failure = { (char *)"ex/pkg::adds", .details = input->data };
	auto_file_list struct file_list files = { 0 };
	auto_findings struct findings findings = { 0 };
	auto_buf struct buf excerpt = { 0 };
	struct step_output step = { "test", "app", &files, NULL, &failure, 1, true };
	struct cause cause;

	check_long_stream(input);
	check_excerpt(input, &excerpt);
	step.excerpt = buf_text(&excerpt);
	file_list_add(&files, paths, strlen(paths));
	findings_add(&findings, &step);
	for (size_t i = 0; i < findings.count; i++) {
		require(file_list_has(&files, findings.items[i].path) &&
			findings.items[i].line > 0);
		check_text(findings.items[i].message, 2000);
	}
	cause_of_test(&step, &failure, &cause);
	check_cause(&step, &cause);
	if (cause_of_step(&step, "", &cause))
		check_cause(&step, &cause);
	if (cause_not_reported(&step, "", &cause))
		check_cause(&step, &cause);
	require(!cause_not_reported(&step, step.excerpt, &cause));
}
