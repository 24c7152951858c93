#include "job/compress.h"

#define ZLIB_CONST
#include <zlib.h>

#define CHUNK ((size_t)256 << 10)
#define EITHER_HEADER 32

void compress_bytes(const struct buf *data, struct buf *out)
{
	auto_buf struct buf roomy = { 0 };
	uLongf len = compressBound(data->len);

	if (compress2((Bytef *)buf_reserve(&roomy, len), &len, (const Bytef *)buf_text(data),
		      data->len, Z_BEST_SPEED) != Z_OK)
		abort();
	buf_add(out, roomy.data, len);
}

bool decompress_bytes(const struct buf *data, size_t max, struct buf *out)
{
	z_stream stream = { .next_in = (const Bytef *)buf_text(data), .avail_in = (uInt)data->len };
	int status = inflateInit2(&stream, MAX_WBITS + EITHER_HEADER);

	while (status == Z_OK && out->len <= max) {
		stream.next_out = (Bytef *)buf_reserve(out, CHUNK);
		stream.avail_out = CHUNK;
		status = inflate(&stream, Z_NO_FLUSH);
		buf_resize(out, out->len + CHUNK - stream.avail_out);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END && out->len <= max;
}
