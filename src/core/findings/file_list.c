#include "findings/file_list.h"

#include <limits.h>
#include <string.h>

#include "base/utf8.h"

#define MAX_BYTES ((size_t)64 << 20)

/*
 * The byte that is `back` from the end, as it sorts. The path's start and a slash come before all
 * else, so that the paths that end with the same names lie together.
 */
static int rank(const struct listed_file *file, size_t back)
{
	unsigned char byte = back < file->len ? (unsigned char)file->path[file->len - 1 - back] : 0;

	return byte == '/' ? 1 : 2 * byte;
}

static int compare(const void *a, const void *b)
{
	for (size_t back = 0;; back++) {
		int left = rank(a, back), right = rank(b, back);

		if (left != right || !left)
			return left - right;
	}
}

/* Takes over the paths in `more`, which is sorted. */
static void merge(struct file_list *files, const struct listed_file *more, size_t count)
{
	struct listed_file *all = xcalloc(files->count + count + 1, sizeof(*all));
	size_t old = 0, added = 0, total = 0;

	while (old < files->count || added < count) {
		bool from_old = added == count || (old < files->count &&
						   compare(&files->items[old], &more[added]) <= 0);
		struct listed_file next = from_old ? files->items[old++] : more[added++];

		if (total && compare(&all[total - 1], &next) == 0) {
			files->bytes -= next.len;
			free(next.path);
		} else {
			all[total++] = next;
		}
	}
	free(files->items);
	files->items = all;
	files->count = total;
}

void file_list_add(struct file_list *files, const char *paths, size_t len)
{
	auto_free struct listed_file *more = NULL;
	size_t count = 0;

	for (size_t at = 0; at < len && files->count + count < FILE_LIST_MAX;) {
		const char *path = paths + at, *newline = memchr(path, '\n', len - at);
		size_t size = newline ? (size_t)(newline - path) : len - at;

		at += size + 1;
		if (size >= 2 && path[0] == '.' && path[1] == '/') {
			path += 2;
			size -= 2;
		}
		if (!size || size >= PATH_MAX || files->bytes + size > MAX_BYTES ||
		    memchr(path, '\0', size) || !utf8_valid(path, size))
			continue;
		*append(more, count) = (struct listed_file){ xstrndup(path, size), size };
		files->bytes += size;
	}
	if (!count)
		return;
	qsort(more, count, sizeof(*more), compare);
	merge(files, more, count);
}

/*
 * How many files sort before those that end with `suffix`; or, with `past`, before or among them.
 */
static size_t bound(const struct file_list *files, const char *suffix, bool past)
{
	const struct listed_file key = { (char *)suffix, strlen(suffix) };
	size_t low = 0, high = files->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct listed_file *file = &files->items[middle];

		if (compare(file, &key) < 0 ||
		    (past && file->len >= key.len && rank(file, key.len) <= 1 &&
		     memcmp(file->path + file->len - key.len, suffix, key.len) == 0))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool file_list_has(const struct file_list *files, const char *path)
{
	size_t at = bound(files, path, false);

	return at < files->count && strcmp(files->items[at].path, path) == 0;
}

size_t file_list_ending(const struct file_list *files, const char *suffix,
			const struct listed_file **first)
{
	size_t start = bound(files, suffix, false), count = bound(files, suffix, true) - start;

	*first = count ? &files->items[start] : NULL;
	return count;
}

void file_list_release(struct file_list *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
	*files = (struct file_list){ 0 };
}
