#include "unit.h"

#include "base/base64.h"
#include "base/clock.h"
#include "base/id.h"
#include "base/spelling.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"

#define BAD "\xef\xbf\xbd"

TEST(durations_are_read_as_people_write_them)
{
	static const struct {
		const char *text;
		int64_t ms;
	} rows[] = {
		{ "600s", 600000 },
		{ "10m", 600000 },
		{ "10 Minutes", 600000 },
		{ "1h30m", 5400000 },
		{ "1h 30m", 5400000 },
		{ "0.1s", 100 },
		{ "250ms", 250 },
		{ "30", -1 },
		{ "", -1 },
		{ "-5s", -1 },
		{ "5x", -1 },
		{ "1h30", -1 },
		{ "1,5s", -1 },
		{ "99999999999999999999d", -1 },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		int64_t ms = -1;

		assert_int_equal(parse_duration(rows[i].text, &ms), rows[i].ms >= 0);
		assert_int_equal(ms, rows[i].ms);
	}
	assert_string_equal(duration_text(5120).text, "5.1s");
	assert_string_equal(duration_text(90 * SECOND).text, "1m 30s");
	assert_string_equal(duration_text(DAY).text, "24h");
}

TEST(so_are_sizes)
{
	static const char *const same[] = {
		"512M", "512MiB", "512 mb", "512Mi", "0.5G", "536870912"
	};
	int64_t bytes;

	for (size_t i = 0; i < COUNT(same); i++) {
		assert_true(parse_size(same[i], &bytes));
		assert_int_equal(bytes, 512 << 20);
	}
	assert_false(parse_size("1M1K", &bytes));
	assert_false(parse_size("M", &bytes));
	assert_false(parse_number("9223372036854775808", INT64_MAX, &bytes));
	assert_string_equal(size_text(1536).text, "1.5 KiB");
}

TEST(bad_utf8_is_replaced_as_browsers_do)
{
	static const char *const rows[][2] = {
		{ "é€🎉", "é€🎉" },
		{ "\xff.", BAD "." },
		{ "\xe2\x82.", BAD "." },
		{ "\xc0\xaf", BAD BAD },
		{ "\xed\xa0\x80", BAD BAD BAD },
		{ "\xf4\x90\x80\x80", BAD BAD BAD BAD },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_buf struct buf out = { 0 };

		utf8_repair(&out, rows[i][0], strlen(rows[i][0]));
		assert_string_equal(out.data, rows[i][1]);
		assert_int_equal(utf8_valid(rows[i][0], strlen(rows[i][0])), i == 0);
	}
	assert_int_equal(utf8_whole_end("a🎉", 4), 1);
	assert_int_equal(utf8_whole_end("a🎉", 5), 5);
}

TEST(base64_follows_rfc_4648)
{
	static const char *const encoded[] = { "", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==" };
	auto_buf struct buf url = { 0 };

	for (size_t len = 0; len < COUNT(encoded); len++) {
		auto_buf struct buf text = { 0 }, bytes = { 0 };

		base64_encode(&text, "foob", len);
		assert_string_equal(buf_text(&text), encoded[len]);
		assert_true(base64_decode(&bytes, encoded[len]));
		assert_true(bytes.len == len && after_prefix("foob", buf_text(&bytes)));
	}
	base64url_encode(&url, "\xfb\xff", 2);
	assert_string_equal(url.data, "-_8");
	assert_false(base64_decode(&url, "Zm9v!"));
	assert_false(base64_decode(&url, "Zm9vY"));
}

TEST(a_near_miss_is_suggested)
{
	static const char *const rows[][2] = {
		{ "timout", "did you mean 'timeout'?" },
		{ "Allow-Hosts", "did you mean 'allow_hosts'?" },
		{ "rnu", "did you mean 'run'?" },
		{ "script", "the choices are run, timeout, allow_hosts" },
	};
	auto_list struct list known = { 0 };

	list_split(&known, "run timeout allow_hosts", " ");
	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_free char *hint = spelling_hint(rows[i][0], &known);

		assert_string_equal(hint, rows[i][1]);
	}
}

TEST(terminal_controls_are_stripped)
{
	static const char text[] =
		"\033[1;31mred\033[m\r\n10%\r100%\n\033]0;title\a\033]8;;u\033\\a\tb\b\033";
	auto_buf struct buf out = { 0 };

	terminal_strip(&out, text, strlen(text));
	assert_string_equal(out.data, "red\n100%\na\tb");
}

TEST(an_id_tells_its_time)
{
	int64_t before = now_ms();
	auto_free char *id = id_new("run_");

	assert_in_range(id_time(id, "run_"), before, now_ms());
	assert_int_equal(id_time(id, "tok_"), -1);
	assert_int_equal(id_time("run_12", "run_"), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_read_as_people_write_them),
		cmocka_unit_test(so_are_sizes),
		cmocka_unit_test(bad_utf8_is_replaced_as_browsers_do),
		cmocka_unit_test(base64_follows_rfc_4648),
		cmocka_unit_test(a_near_miss_is_suggested),
		cmocka_unit_test(terminal_controls_are_stripped),
		cmocka_unit_test(an_id_tells_its_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
