/* A stream from E2B that is cut off gives less, never other, output; and any output gets through.
 */
#include "base/base64.h"
#include "fuzz.h"
#include "providers/e2b_stream.h"

static bool starts_with(const struct buf *whole, const struct buf *part)
{
	return part->len <= whole->len && memcmp(buf_text(whole), buf_text(part), part->len) == 0;
}

static void check_as_stream(const struct buf *stream)
{
	auto_e2b_output struct e2b_output whole = { 0 }, part = { 0 };
	auto_buf struct buf cut = { 0 };
	struct error err;
	bool exited = e2b_stream_read(stream, &whole, &err) == 0;

	buf_add(&cut, stream->data, stream->len - stream->len / piece_size(stream));
	if (e2b_stream_read(&cut, &part, &err) == 0)
		require(exited && part.status == whole.status && same_bytes(&part.out, &whole.out));
	require(starts_with(&whole.out, &part.out) && starts_with(&whole.err, &part.err));
}

static void check_as_output(const struct buf *bytes)
{
	auto_e2b_output struct e2b_output output = { 0 };
	auto_buf struct buf text = { 0 }, stream = { 0 };
	auto_json json_t *data = NULL, *end = NULL;
	struct error err;

	base64_encode(&text, bytes->data, bytes->len);
	data = json_pack("{s:{s:{s:s}}}", "event", "data", "stdout", buf_text(&text));
	end = json_pack("{s:{s:{s:b, s:i}}}", "event", "end", "exited", true, "exitCode", 3);
	e2b_stream_add(&stream, data);
	e2b_stream_add(&stream, end);
	require(e2b_stream_read(&stream, &output, &err) == 0);
	require(output.status == 3 && same_bytes(&output.out, bytes) && output.err.len == 0);
}

void fuzz(const struct buf *input)
{
	check_as_stream(input);
	check_as_output(input);
}
