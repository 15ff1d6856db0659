#include "output/protobuf.h"

#include "base/text.h"

enum {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

void proto__present_number(struct bytes *proto, uint32_t field, uint64_t value)
{
	bytes__put_uleb(proto, field << 3 | WIRE_VARINT);
	bytes__put_uleb(proto, value);
}

void proto__number(struct bytes *proto, uint32_t field, uint64_t value)
{
	if (value)
		proto__present_number(proto, field, value);
}

void proto__fixed64(struct bytes *proto, uint32_t field, uint64_t value)
{
	bytes__put_uleb(proto, field << 3 | WIRE_FIXED64);
	bytes__put(proto, &value, sizeof(value));
}

void proto__bytes(struct bytes *proto, uint32_t field, const void *bytes, size_t size)
{
	bytes__put_uleb(proto, field << 3 | WIRE_BYTES);
	bytes__put_uleb(proto, size);
	bytes__put(proto, bytes, size);
}

void proto__text(struct bytes *proto, uint32_t field, const char *text)
{
	AUTO(free) char *safe = xstrdup(text);

	text_sanitize(safe);
	proto__bytes(proto, field, safe, strlen(safe));
}

void proto__nest(struct bytes *proto, uint32_t field, struct bytes *part)
{
	proto__bytes(proto, field, part->items, part->count);
	part->count = 0;
}

void proto__close(struct bytes *proto, uint32_t field, struct bytes *part)
{
	if (part->count)
		proto__nest(proto, field, part);
	vec_free(part);
}

struct proto_field proto__find(struct cursor message, uint32_t field)
{
	struct proto_field found = { 0 };

	while (cursor__left(&message)) {
		uint64_t tag = cursor__uleb(&message), wire = tag & 7;
		struct proto_field next = { 0 };

		if (wire == WIRE_VARINT) {
			next.number = cursor__uleb(&message);
		} else if (wire == WIRE_BYTES) {
			uint64_t size = cursor__uleb(&message);

			next.bytes = cursor__slice(&message, min_u64(size, cursor__left(&message)));
		} else if (wire == WIRE_FIXED64 || wire == WIRE_FIXED32) {
			cursor__take(&message, wire == WIRE_FIXED64 ? 8 : 4);
		} else {
			break;
		}
		if (tag >> 3 == field && !message.overrun)
			found = next;
	}
	return found;
}
