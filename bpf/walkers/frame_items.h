/* What the walks of all interpreters share: the items that they add to a sample.
 */
#pragma once

#ifdef __bpf__
#include "in_kernel.h"
#else
#include "in_user_space.h"
#endif

#define MAX_NAME_BYTES 1024
#define MAX_ITEM_BYTES 8192
#define MAX_TABLE_ITEMS 4
/* Descriptions leave room for the frames that are still to come. */
#define ROOM_FOR_FRAMES(room) ((room) / 3)

static __always_inline bool read_object(__u8 *bytes, __u64 size, __u64 address)
{
	return !bpf_probe_read_user(bytes, size % OBJECT_SIZE, (void *)address);
}

static __always_inline __u64 field_of(const __u8 *bytes, __u64 offset)
{
	return word_at(bytes + offset % OBJECT_SIZE);
}

/* With an `address`, `number` bytes from there follow the item. False if they cannot be added. */
__noinline int add_item(__u32 type, __u64 value, __u64 number, __u64 address)
{
	struct wire_sample *sample = staged_sample();
	__u64 size = address ? number : 0;

	if (!sample)
		return false;
	__u64 at = wire_sample__data_size(sample);

	OPAQUE(at);
	OPAQUE(size);
	if (size > MAX_ITEM_BYTES ||
	    at > KERNEL_BYTES + settings.stack_limit + SECTIONS_MAX_SIZE - MAX_ITEM_BYTES)
		return false;
	struct frame_item *item = (void *)(sample->data + at);

	if (size && bpf_probe_read_user(item + 1, size, (void *)address))
		return false;
	*item = (struct frame_item){ value, number, type };
	sample->sections_size += sizeof(*item) + (size + 7) / 8 * 8;
	return true;
}

static __always_inline __u64 at_most(__u64 size, __u64 limit)
{
	return size < limit ? size : limit;
}

/* A long table loses its end. */
static __always_inline bool add_table(__u32 type, __u64 value, __u64 size, __u64 address)
{
#pragma nounroll
	for (__u64 at = 0; at < (__u64)MAX_TABLE_ITEMS * MAX_ITEM_BYTES && at < size;
	     at += MAX_ITEM_BYTES)
		if (!add_item(type, value, at_most(size - at, MAX_ITEM_BYTES), address + at))
			return false;
	return true;
}

/* True if it has to be sent, and there is room. One description ends before the next begins. */
__noinline int begin_description(__u64 identity)
{
	const struct interpreter_tables *tables = interpreter_tables();

	if (!tables || is_described(tables, identity))
		return false;
	const struct wire_sample *sample = staged_sample();
	struct frame_walk *walk = frame_walk();

	if (!sample || !walk)
		return false;
	walk->description_start = sample->sections_size;
	return sample->sections_size + ROOM_FOR_FRAMES(walk->room) < walk->room;
}

/* One that is not complete is taken back. */
__noinline int end_description(__u64 identity, __u32 number, int is_complete)
{
	struct interpreter_tables *tables = interpreter_tables();
	struct wire_sample *sample = staged_sample();
	const struct frame_walk *walk = frame_walk();

	if (!tables || !sample || !walk)
		return false;
	if (!is_complete || !add_item(ITEM_DESCRIBED, identity, number, 0)) {
		sample->sections_size = walk->description_start;
		return false;
	}
	note_described(tables, identity);
	return true;
}

#define TAIL_WORDS 6

/* For a string that has no hash: a digest of its length and its last bytes. */
__noinline int digest_text(__u64 address, __u64 length)
{
	__u64 tail[TAIL_WORDS] = { 0 }, size = at_most(length, sizeof(tail)), digest = length;

	OPAQUE(size);
	if (size <= sizeof(tail))
		bpf_probe_read_user(tail, size, (void *)(address + length - size));
#pragma unroll
	for (int i = 0; i < TAIL_WORDS; i++)
		digest = wire_mix(digest, tail[i]);
	return digest;
}
