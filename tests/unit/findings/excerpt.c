#include "findings_step.h"

#include "base/text.h"
#include "base/utf8.h"

/* `middle`, between thousands of lines of `filler`, which is a format for one number. */
static void excerpt_of(struct buf *excerpt, const char *filler, const char *middle)
{
	auto_buf struct buf stream = { 0 };

	for (int i = 0; i < 20000; i++) {
		buf_printf(&stream, filler, i);
		if (i == 10000)
			buf_puts(&stream, middle);
	}
	buf_puts(&stream, "the end");
	excerpt_add(excerpt, &stream);
	assert_in_range(excerpt->len, 1, EXCERPT_MAX_STREAM);
	assert_true(utf8_valid(excerpt->data, excerpt->len));
	assert_true(ends_with(excerpt->data, "the end\n"));
}

TEST(a_short_stream_is_kept_whole_and_clean)
{
	static const char bytes[] = UTF8_BOM "a\r\n\033[1mb\033[m\0\xff\n\n1%\r2%\nlast";
	auto_buf struct buf excerpt = { 0 }, stream = { 0 };

	excerpt_add(&excerpt, &stream);
	buf_add(&stream, bytes, sizeof(bytes) - 1);
	excerpt_add(&excerpt, &stream);
	add_stream(&excerpt, "more\n");
	assert_string_equal(excerpt.data,
			    "a\nb\xef\xbf\xbd\n\n2%\nlast\n" EXCERPT_NEXT_STREAM "\nmore\n");
}

TEST(events_of_go_test_become_their_text)
{
	auto_buf struct buf excerpt = { 0 };

	add_stream(&excerpt,
		   "{\"Time\":\"t\",\"Action\":\"run\"}\n"
		   "{\"Time\":\"t\",\"Action\":\"output\",\"Output\":\"\\ta \\u003c b\\n\"}\n"
		   "{\"Time\":\"of another program\"}\n");
	assert_string_equal(excerpt.data, "\ta < b\n{\"Time\":\"of another program\"}\n");
}

TEST(an_error_is_kept_from_the_middle_of_any_noise)
{
	static const char *const fillers[] = {
		"passed case %d\n",        "✓ throws an error %d\n",       "Error: logged %d\n",
		"a.c:%d:1: warning: hm\n", "\xff\xfe %d failed to \xff\n",
	};
	static const char error[] =
		"Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n"
		"    g()\nValueError: the cause\n";

	for (size_t i = 0; i < COUNT(fillers); i++) {
		auto_buf struct buf excerpt = { 0 };

		excerpt_of(&excerpt, fillers[i], error);
		assert_contains(excerpt.data, error);
	}
}

TEST(a_place_keeps_its_directory_and_its_file)
{
	auto_buf struct buf middle = { 0 }, excerpt = { 0 };

	buf_puts(&middle, "make: Entering directory '/workspace/lib'\n");
	for (int i = 0; i < 50; i++)
		buf_puts(&middle, "cc\n");
	buf_puts(&middle, "/workspace/a.js\n");
	for (int i = 1; i < 5000; i++)
		buf_printf(&middle, "  %d:1  warning  hm\n", i);
	buf_puts(&middle, "  5000:1  error  no\n");
	excerpt_of(&excerpt, "line %d\n", middle.data);
	assert_contains(excerpt.data, "Entering directory '/workspace/lib'\n");
	assert_contains(excerpt.data, "\n/workspace/a.js\n");
	assert_contains(excerpt.data, "  5000:1  error  no\n");
}

TEST(long_lines_of_any_bytes_stay_within_the_limit)
{
	auto_buf struct buf excerpt = { 0 }, stream = { 0 };

	for (int i = 0; i < 400; i++) {
		buf_puts(&stream, i % 2 ? "error: " : "a.c:1: failed ");
		memset(buf_reserve(&stream, 1500), 0xff, 1500);
		buf_resize(&stream, stream.len + 1500);
		buf_putc(&stream, '\n');
	}
	excerpt_add(&excerpt, &stream);
	assert_in_range(excerpt.len, EXCERPT_MAX_STREAM / 2, EXCERPT_MAX_STREAM);
	assert_true(utf8_valid(excerpt.data, excerpt.len));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_short_stream_is_kept_whole_and_clean),
		cmocka_unit_test(events_of_go_test_become_their_text),
		cmocka_unit_test(an_error_is_kept_from_the_middle_of_any_noise),
		cmocka_unit_test(a_place_keeps_its_directory_and_its_file),
		cmocka_unit_test(long_lines_of_any_bytes_stay_within_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
