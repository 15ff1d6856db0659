#include "output/pprof_wire.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

void proto__varint(struct proto *proto, uint64_t value)
{
	vec_reserve(proto, proto->count + 10);
	for (; value >= 0x80; value >>= 7)
		proto->items[proto->count++] = value | 0x80;
	proto->items[proto->count++] = value;
}

void proto__number(struct proto *proto, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	proto__varint(proto, field << 3 | WIRE_VARINT);
	proto__varint(proto, value);
}

void proto__bytes(struct proto *proto, uint32_t field, const void *bytes, size_t size)
{
	proto__varint(proto, field << 3 | WIRE_BYTES);
	proto__varint(proto, size);
	vec_reserve(proto, proto->count + size);
	if (size)
		memcpy(proto->items + proto->count, bytes, size);
	proto->count += size;
}

void proto__nest(struct proto *proto, uint32_t field, struct proto *part)
{
	proto__bytes(proto, field, part->items, part->count);
	part->count = 0;
}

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
