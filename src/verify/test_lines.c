#include "verify/test_lines.h"

#include <string.h>

#include "base/text.h"

static bool starts_test(const char *line)
{
	static const char *const starts[] = {
		"def test",      "async def test",
		"func Test",     "#[test]",
		"#[tokio::test", "it(",
		"it '",          "it \"",
		"it.each",       "test(",
		"test '",        "test \"",
		"test.each",     "@Test",
		"@test ",        "@ParameterizedTest",
		"[Fact",         "[Theory",
		"[Test",         "TEST(",
		"TEST_F(",       "TEST_CASE(",
		"RUN_TEST(",     "add_test(",
	};

	line += strspn(line, " \t");
	for (size_t i = 0; i < COUNT(starts); i++)
		if (after_prefix(line, starts[i]))
			return true;
	return false;
}

bool edit_drops_tests(const struct edit *edit)
{
	long added = 0;

	for (size_t i = 0; i < edit->scripts.len; i++)
		for (const char *end = edit->scripts.items[i]; (end = strchr(end, '\n')); end++)
			if ((end[1] == '+' || end[1] == '-') && starts_test(end + 2))
				added += end[1] == '+' ? 1 : -1;
	return added < 0;
}
