#include "output/pprof_wire.h"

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
