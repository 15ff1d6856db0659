#include "output/pprof_wire.h"

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2
};

void proto__number(struct bytes *proto, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	bytes__put_uleb(proto, field << 3 | WIRE_VARINT);
	bytes__put_uleb(proto, value);
}

void proto__bytes(struct bytes *proto, uint32_t field, const void *bytes, size_t size)
{
	bytes__put_uleb(proto, field << 3 | WIRE_BYTES);
	bytes__put_uleb(proto, size);
	bytes__put(proto, bytes, size);
}

void proto__nest(struct bytes *proto, uint32_t field, struct bytes *part)
{
	proto__bytes(proto, field, part->items, part->count);
	part->count = 0;
}
