#include "job/collected.h"

#include "base/text.h"
#include "job/compress.h"

#define MAX_FILES 8192

void collected_add(struct collected *collected, const struct event *event)
{
	if (event->kind == EVENT_FILE && collected->count < MAX_FILES)
		*append(collected->files, collected->count) =
			(struct collected_file){ .path = xstrndup(event->data, event->len),
						 .size = event->bytes,
						 .compressed =
							 streq(event->code, EVENT_GZIP_CODE) };
	else if (event->kind == EVENT_FILE_DATA && collected->count)
		buf_add(&collected->files[collected->count - 1].data, event->data, event->len);
}

const struct collected_file *collected_find(const struct collected *collected, const char *path)
{
	for (size_t i = 0; i < collected->count; i++)
		if (streq(collected->files[i].path, path))
			return &collected->files[i];
	return NULL;
}

bool collected_read(const struct collected_file *file, int64_t max, struct buf *contents)
{
	if (file->size != (int64_t)file->data.len || max < 0)
		return false;
	if (file->compressed)
		return decompress_bytes(&file->data, (size_t)max, contents);
	return buf_add_capped(contents, file->data.data, file->data.len, (size_t)max);
}

void collected_release(struct collected *collected)
{
	for (size_t i = 0; i < collected->count; i++) {
		free(collected->files[i].path);
		buf_release(&collected->files[i].data);
	}
	free(collected->files);
	*collected = (struct collected){ 0 };
}
