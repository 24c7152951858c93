/* Stands in for libFuzzer: gives the target each file that is named, cut off at every length. */
#include <stdio.h>

#include "base/io.h"
#include "fuzz.h"

#define MAX_INPUT ((size_t)1 << 20)

int main(int argc, char **argv)
{
	require(argc > 1);
	for (int i = 1; i < argc; i++) {
		auto_buf struct buf file = { 0 };
		struct error err;

		fprintf(stderr, "%s\n", argv[i]);
		require(read_file(argv[i], &file, MAX_INPUT, &err) == 0);
		for (size_t len = 0; len <= file.len; len++)
			LLVMFuzzerTestOneInput((const uint8_t *)buf_text(&file), len);
	}
	return 0;
}
