#include "output/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "output/memory_file.h"

void gzip_write(FILE *out, const uint8_t *bytes, size_t size)
{
	const int gzip_header = 16, memory_level = 8;
	z_stream stream = { .next_in = bytes };
	uint8_t block[16 * KIB];
	int status;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + gzip_header,
			 memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	do {
		size_t left = size - stream.total_in;

		stream.avail_in = min_u64(left, MIB);
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = deflate(&stream, left > MIB ? Z_NO_FLUSH : Z_FINISH);
		fwrite(block, 1, sizeof(block) - stream.avail_out, out);
	} while (status == Z_OK);
	deflateEnd(&stream);
}

struct bytes gzip_bytes(const uint8_t *bytes, size_t size)
{
	struct memory_file file;

	memory_file__open(&file);
	gzip_write(file.stream, bytes, size);
	uint8_t *packed = (uint8_t *)memory_file__close(&file);

	return (struct bytes){ packed, file.size, file.size };
}
