/* Whatever a log does to its lines, what they carry arrives unchanged or is known not to have. */
#include "unit.h"

#include "base/list.h"
#include "seeded.h"
#include "wire/frame.h"

#define SEEDS 2000
#define STAMP "2026-01-02T03:04:05.1234567Z "

enum harm {
	HARM_DROP,
	HARM_REPEAT,
	HARM_SWAP,
	HARM_MASK,
	HARM_CUT,
	HARM_FLIP,
	HARM_WRAP,
	HARM_KINDS
};

/* Bytes that favour what means something to a log, framed in pieces of any size. */
static void make_stream(struct buf *data, struct list *lines)
{
	static const char *const pieces[] = { "\n", "\r\n", "ranproof: end 0 0 00000000\n", "::" };
	struct frame_position at = { 0 };
	auto_buf struct buf log = { 0 };

	for (size_t writes = pick(6); writes > 0; writes--) {
		size_t start = data->len;

		for (size_t count = 1 + pick(400); count > 0; count--) {
			if (pick(20))
				buf_putc(data, (int)pick(256));
			else
				buf_puts(data, pieces[pick(COUNT(pieces))]);
		}
		frame_encode(&at, data->data + start, data->len - start, &log);
	}
	frame_encode_end(&at, &log);
	list_split(lines, log.data, "\n");
}

/* What any log does, and must not matter. */
static void add_line(struct buf *log, const char *line)
{
	if (!pick(4))
		buf_printf(log, STAMP "| %s\n", line);
	buf_printf(log, "%s%s%s%s", pick(8) ? "" : "\xef\xbb\xbf", pick(2) ? STAMP : "", line,
		   pick(2) ? "\r\n" : "\n");
}

static void add_harmed(struct buf *log, char *line, const char *other)
{
	size_t at = pick(strlen(line));

	switch (pick(HARM_KINDS)) {
	case HARM_DROP:
		return;
	case HARM_REPEAT:
		add_line(log, line);
		break;
	case HARM_SWAP:
		add_line(log, other);
		return;
	case HARM_MASK:
		buf_printf(log, "%.*s***%s\n", (int)at, line, line + at + pick(strlen(line + at)));
		return;
	case HARM_CUT:
		line[at] = '\0';
		break;
	case HARM_FLIP:
		line[at] = (char)(line[at] ^ 1 << pick(8));
		break;
	default:
		buf_printf(log, "%.*s\n", (int)at, line);
		line += at;
	}
	add_line(log, line);
}

/* Whether the reader took the log for whole. */
static bool read_back(const struct buf *log, const struct buf *data, unsigned seed)
{
	auto_with(frame_reader_release) struct frame_reader reader = { 0 };
	auto_buf struct buf out = { 0 };
	struct error err;
	int status = 0;

	for (size_t at = 0, len; at < log->len && status == 0; at += len) {
		len = 1 + pick(log->len - at);
		status = frame_read(&reader, log->data + at, len, &out, &err);
	}
	if (out.len > data->len || memcmp(buf_text(&out), buf_text(data), out.len) != 0 ||
	    (reader.ended && out.len != data->len))
		fail_msg("seed %u gave other bytes", seed);
	return reader.ended;
}

static bool survives(unsigned seed, bool harm)
{
	auto_buf struct buf data = { 0 }, log = { 0 };
	auto_list struct list lines = { 0 };
	size_t victim;

	pick_seed(seed);
	make_stream(&data, &lines);
	victim = pick(lines.len);
	for (size_t i = 0; i < lines.len; i++) {
		if (harm && (i == victim || !pick(10)))
			add_harmed(&log, lines.items[i], lines.items[pick(lines.len)]);
		else
			add_line(&log, lines.items[i]);
	}
	return read_back(&log, &data, seed);
}

TEST(any_bytes_survive_an_ordinary_log)
{
	for (unsigned seed = 0; seed < SEEDS; seed++)
		if (!survives(seed, false))
			fail_msg("seed %u was taken for damaged", seed);
}

TEST(any_bytes_survive_a_damaged_log_or_it_is_detected)
{
	unsigned detected = 0;

	for (unsigned seed = 0; seed < SEEDS; seed++)
		detected += !survives(seed, true);
	assert_in_range(detected, SEEDS / 2, SEEDS - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_survive_an_ordinary_log),
		cmocka_unit_test(any_bytes_survive_a_damaged_log_or_it_is_detected),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
