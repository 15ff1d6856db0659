/* What the walks of all interpreters share: their state, and the items that they add to a sample.
 */
#pragma once

#include "interpreter_files.h"
#include "scratch.h"
#include "staging.h"
#include "tls.h"

#define OBJECT_SIZE 256
#define MAX_NAME_BYTES 1024
#define MAX_LINES_BYTES 8192
/* Descriptions leave room for the frames that are still to come. */
#define ROOM_FOR_FRAMES(room) ((room) / 3)

struct frame_walk {
	struct interpreter interpreter;
	__u64 space, base;
	__u64 frame; /* the next to be read */
	__u64 other; /* the place in a second list */
	__u64 thread; /* its state */
	__u64 identity; /* of the frame's function */
	__u64 last_file, last_file_digest;
	__u32 room;
	/* Copies of the frame and its function. */
	__u8 frame_bytes[OBJECT_SIZE + 8], function_bytes[OBJECT_SIZE + 8];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, struct frame_walk);
} frame_walks SEC(".maps");

static __always_inline struct frame_walk *frame_walk(void)
{
	__u32 slot = sample_nesting();

	return bpf_map_lookup_elem(&frame_walks, &slot);
}

static __always_inline bool read_object(__u8 *bytes, __u64 size, __u64 address)
{
	return !bpf_probe_read_user(bytes, size % OBJECT_SIZE, (void *)address);
}

static __always_inline __u64 field_of(const __u8 *bytes, __u64 offset)
{
	return *(const __u64 *)(bytes + offset % OBJECT_SIZE);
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
	if (size > MAX_LINES_BYTES ||
	    at > KERNEL_BYTES + settings.stack_limit + SECTIONS_MAX_SIZE - MAX_LINES_BYTES)
		return false;
	struct frame_item *item = (void *)(sample->data + at);

	if (size && bpf_probe_read_user(item + 1, size, (void *)address))
		return false;
	*item = (struct frame_item){ value, number, type };
	sample->sections_size += sizeof(*item) + (size + 7) / 8 * 8;
	return true;
}

/* Whether the function's names have to be sent, and there is room for them. */
static __always_inline bool needs_description(const struct frame_walk *walk, __u64 identity)
{
	if (interpreters.described[identity % DESCRIBED_SLOTS] == described_tag(identity))
		return false;
	const struct wire_sample *sample = staged_sample();

	return sample && sample->sections_size + ROOM_FOR_FRAMES(walk->room) < walk->room;
}

static __always_inline void end_description(__u64 identity, __u32 first_line)
{
	if (add_item(ITEM_FUNCTION, identity, first_line, 0))
		interpreters.described[identity % DESCRIBED_SLOTS] = described_tag(identity);
}

static __always_inline __u64 at_most(__u64 size, __u64 limit)
{
	return size < limit ? size : limit;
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
