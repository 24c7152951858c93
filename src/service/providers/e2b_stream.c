#include "providers/e2b_stream.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/base64.h"

/* A frame of the Connect protocol is a flag, a big-endian length, and that much JSON. */
#define FRAME_HEADER 5
#define FRAME_MESSAGE 0

void e2b_stream_add(struct buf *out, const json_t *message)
{
	auto_free char *text = json_text(message);
	uint32_t len = htonl((uint32_t)strlen(text));

	buf_putc(out, FRAME_MESSAGE);
	buf_add(out, &len, sizeof(len));
	buf_puts(out, text);
}

/* The message at *offset, which moves past it; or NULL if there is no whole message there. */
static json_t *take_frame(const struct buf *frames, size_t *offset)
{
	const char *frame = buf_text(frames) + *offset;
	size_t left = frames->len - *offset;
	uint32_t len;

	if (left < FRAME_HEADER || frame[0] != FRAME_MESSAGE)
		return NULL;
	memcpy(&len, frame + 1, sizeof(len));
	if ((len = ntohl(len)) > left - FRAME_HEADER)
		return NULL;
	*offset += FRAME_HEADER + (size_t)len;
	return json_loadb(frame + FRAME_HEADER, len, 0, NULL);
}

/* A member that has its default value is left out, so an `end` with no `exitCode` means 0. */
int e2b_stream_read(const struct buf *frames, struct e2b_output *output, struct error *err)
{
	for (size_t offset = 0;;) {
		auto_json json_t *message = take_frame(frames, &offset);
		const char *out = json_text_at(message, "event.data.stdout");
		const char *complaint = json_text_at(message, "event.data.stderr");

		if (!message || (out && !base64_decode(&output->out, out)) ||
		    (complaint && !base64_decode(&output->err, complaint)))
			break;
		if (json_flag_at(message, "event.end.exited")) {
			output->status = json_number_at(message, "event.end.exitCode");
			return 0;
		}
	}
	return error_retry(err, ERR_E2B_STREAM_CUT, 1,
			   "the stream from the E2B sandbox was cut off");
}

void e2b_output_release(struct e2b_output *output)
{
	buf_release(&output->out);
	buf_release(&output->err);
}
