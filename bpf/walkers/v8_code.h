/* The machine code that V8 has made: which piece holds an address, and what it was made from. */
#pragma once

#include "v8_objects.h"

#define V8_CHUNK_SIZE (256ULL << 10)
#define V8_CODE_ALIGNMENT 32
#define V8_BLOCK_SIZE (V8_BLOCK_WORDS * sizeof(__u64))
#define V8_MAX_MISMATCHES 32
#define V8_HEADER_CODE 8
#define V8_KIND_BITS 15
#define V8_HEADER_SLOTS 16384
#define V8_THREAD_SLOTS 1024
/* In optimised code's data. All but the first count from its literals. */
#define V8_INLINED_COUNT 24
#define V8_OPTIMISATION_ID 24
#define V8_OWN_FUNCTION 32
#define V8_INLINED_CALLS 40

/* The cache has headers by address, and then by thread its number and every header's first word. */
static __always_inline __u64 *v8_code_map(const struct v8_walk *v8)
{
	return walker_cache() + V8_HEADER_SLOTS + v8->isolate % V8_THREAD_SLOTS * 2;
}

/* True if this is the header of the code at `pc`. Then `frame_bytes` has that code's record. */
__noinline int read_v8_code(__u64 header, __u64 pc)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || pc - header >= V8_CHUNK_SIZE)
		return false;
	const struct v8_layout *layout = &walk->interpreter.v8;
	__u64 start = header + layout->code_header;
	__u8 *bytes = walk->frame_bytes;

	if (!read_object(bytes, 64, header) || v8_type(field_of(bytes, 0)) != layout->header_type)
		return false;
	if (layout->code_start && (!read_object(bytes, 64, field_of(bytes, V8_HEADER_CODE) - 1) ||
				   field_of(bytes, layout->code_start) != start))
		return false;
	v8_walk(walk)->code_start = start;
	return pc - start <= (__u32)field_of(bytes, layout->code_size);
}

__noinline int is_v8_header(__u64 word)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return false;
	struct v8_walk *v8 = v8_walk(walk);

	if (v8->code_map || !is_v8_object(word) || v8->mismatches++ > V8_MAX_MISMATCHES)
		return v8->code_map && word == v8->code_map;
	if (v8_type(word) != walk->interpreter.v8.header_type)
		return false;
	v8->code_map = v8_code_map(v8)[1] = word;
	v8_code_map(v8)[0] = v8->isolate;
	return true;
}

/* Moves `other` down to the next header, or through one block. */
__noinline int search_v8_block(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return STEP_TORN;
	__u64 *block = v8_walk(walk)->block, map = v8_walk(walk)->code_map;
	__u64 from = walk->other & -V8_BLOCK_SIZE, place = walk->other - from;

	if (bpf_probe_read_user(block, V8_BLOCK_SIZE, (void *)from))
		return STEP_TORN;
#pragma nounroll
	for (__u64 i = 0; i < V8_BLOCK_SIZE / V8_CODE_ALIGNMENT; i++, place -= V8_CODE_ALIGNMENT) {
		OPAQUE(place);
		if (place >= V8_BLOCK_SIZE)
			break;
		__u64 word = block[place / 8];

		if ((!map || word == map) && is_v8_header(word)) {
			walk->other = from + place;
			return STEP_DONE;
		}
	}
	walk->other = from + place;
	return from % V8_CHUNK_SIZE ? STEP_MORE : STEP_TORN;
}

/* The heap's chunks begin with their size or their flags. Code in files hardly ever does. */
static __always_inline bool is_in_v8_chunk(struct v8_walk *v8, __u64 pc)
{
	bpf_probe_read_user(v8->block, 16, (void *)(pc & -V8_CHUNK_SIZE));
	return v8->block[0] && v8->block[0] < 1ULL << 40 && v8->block[1] < 1ULL << 47;
}

__noinline int find_v8_code(__u64 pc)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || !pc)
		return false;
	__u64 *known =
		&walker_cache()[wire_mix(walk->space, pc / V8_CODE_ALIGNMENT) % V8_HEADER_SLOTS];
	struct v8_walk *v8 = v8_walk(walk);

	/* V8 fills free memory from its start, so a header that is still intact is valid. */
	if (read_v8_code(*known, pc))
		return true;
	if (!is_in_v8_chunk(v8, pc))
		return false;
	v8->code_map = v8_code_map(v8)[0] == v8->isolate ? v8_code_map(v8)[1] : 0;
	v8->mismatches = 0;
	walk->other = ((pc - 1) & -V8_CODE_ALIGNMENT) - walk->interpreter.v8.code_header;
	if (REPEAT(V8_CHUNK_SIZE / V8_BLOCK_SIZE, search_v8_block()) != STEP_DONE ||
	    !read_v8_code(walk->other, pc))
		return false;
	*known = walk->other;
	return true;
}

static __always_inline int add_v8_anchor(__u64 identity, __u32 position, __u64 address,
					 enum v8_anchor kind)
{
	return add_item(ITEM_FRAME, identity, position, 0) &&
			       add_item(ITEM_ANCHOR, address, kind, 0)
		       ? STEP_MORE
		       : STEP_FULL;
}

__noinline int add_v8_inlined_identities(__u64 count)
{
	struct frame_walk *walk = frame_walk();

#pragma nounroll
	for (__u64 i = 0; walk && i < V8_MAX_INLINED && i < count; i++)
		if (!add_item(ITEM_VALUE, v8_walk(walk)->inlined[i], 0, 0))
			return false;
	return true;
}

static __always_inline void identify_v8_inlined(struct frame_walk *walk, __u64 data)
{
	const struct v8_layout *layout = &walk->interpreter.v8;
	__u64 count = 1 + v8_number(v8_field(data, V8_INLINED_COUNT));
	__u64 literals = v8_field(data, layout->literals);
	__u64 shared = v8_field(data, layout->literals + V8_OWN_FUNCTION);

	if (layout->is_wrapped)
		shared = v8_field(shared, V8_FUNCTION_DATA);
#pragma nounroll
	for (__u64 i = 0; i < V8_MAX_INLINED && i < count; i++) {
		identify_v8_function(shared);
		v8_walk(walk)->inlined[i] = walk->identity;
		shared = v8_field(literals, V8_ELEMENTS + 8 * i) & ~2ULL; /* it may be weak */
	}
}

/* Its values are its own function and the inlined ones. Its index lists the inlined calls. */
__noinline int add_v8_optimised_parts(__u64 data)
{
	const struct frame_walk *walk = frame_walk();

	if (!walk)
		return false;
	const struct v8_layout *layout = &walk->interpreter.v8;

	return add_v8_inlined_identities(1 + v8_number(v8_field(data, V8_INLINED_COUNT))) &&
	       add_v8_positions(layout, field_of(walk->frame_bytes, layout->code_positions)) &&
	       add_v8_table(ITEM_INDEX, 0, v8_field(data, layout->literals + V8_INLINED_CALLS));
}

/* After find_v8_code. STEP_TORN if the code does not say what it was made from. */
__noinline int add_v8_optimised(__u64 pc)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return STEP_TORN;
	const struct v8_layout *layout = &walk->interpreter.v8;
	__u64 data = field_of(walk->frame_bytes, layout->code_data);
	struct v8_walk *v8 = v8_walk(walk);

	if (!read_object(walk->function_bytes, layout->literals + V8_OWN_FUNCTION, data - 1) ||
	    !v8_number(field_of(walk->function_bytes, V8_LENGTH)))
		return STEP_TORN;
	__u64 identity =
		wire_mix(wire_mix(v8->isolate, v8->code_start),
			 field_of(walk->function_bytes, layout->literals + V8_OPTIMISATION_ID));

	if (begin_description(identity)) {
		identify_v8_inlined(walk, data);
		if (begin_description(identity))
			end_description(identity, 0, add_v8_optimised_parts(data));
	}
	return add_v8_anchor(identity, pc - v8->code_start, pc, V8_OPTIMISED);
}

/* After its function's identity. It has the bytecode, and how much code each one became. */
__noinline int add_v8_baseline(__u64 pc)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return STEP_TORN;
	const struct v8_layout *layout = &walk->interpreter.v8;
	__u64 bytecode = field_of(walk->frame_bytes, layout->code_data);
	__u64 start = v8_walk(walk)->code_start, identity = wire_mix(walk->identity, start);

	if (begin_description(identity))
		end_description(identity, 0,
				add_v8_table(ITEM_LINES, 0,
					     field_of(walk->frame_bytes, layout->code_positions)) &&
					add_table(ITEM_INDEX, layout->bytecode_count,
						  v8_number(v8_field(bytecode, V8_LENGTH)),
						  bytecode - 1 + layout->first_bytecode));
	return add_v8_anchor(identity, pc - start, pc, V8_BASELINE);
}
