/*
 * Follows frame pointers through the stack copy, and tells what V8's frames point to. User space
 * uses only what fits the frames that it unwinds itself, so a false step here gives no false name.
 */
#include "v8_code.h"
#include "walker.h"

/* Under a frame pointer. A frame that is not JavaScript's has a small number for its context. */
#define V8_CONTEXT 8
#define V8_FUNCTION_SLOT 16
#define V8_OUTER_EXIT 64 /* of an entry from C++: where JavaScript was left before */
#define V8_ENTRY 2
#define V8_CONSTRUCTOR_ENTRY 4
#define V8_LAST_MARKER 126
#define V8_MAX_FRAME (64 << 10)
#define V8_MAX_SEARCH (32 << 10)
#define V8_OUTERMOST_SIZE 1024
#define V8_LEAF_WORDS 4

/* 0 outside the copy. */
static __always_inline __u64 stack_word(const struct wire_sample *sample, __u64 address)
{
	__u64 into = address - sample->copies[0].address;
	__u64 at = sample->kernel_frames * sizeof(__u64) + into;

	OPAQUE(at);
	return into < sample->copies[0].size && at <= KERNEL_BYTES + settings.stack_limit
		       ? word_at(sample->data + at)
		       : 0;
}

static __always_inline bool holds_function(const struct wire_sample *sample, __u64 frame)
{
	return frame - V8_FUNCTION_SLOT >= sample->regs[7] &&
	       is_v8_object(stack_word(sample, frame - V8_CONTEXT)) &&
	       is_v8_object(stack_word(sample, frame - V8_FUNCTION_SLOT));
}

/* The code at `pc`, and unless that tells it, the function of the walk's frame. */
__noinline int add_v8_place(__u64 pc)
{
	const struct wire_sample *sample = staged_sample();
	struct frame_walk *walk = frame_walk();

	if (!sample || !walk)
		return STEP_TORN;
	const struct v8_layout *layout = &walk->interpreter.v8;
	int kind = find_v8_code(pc)
			   ? (int)field_of(walk->frame_bytes, layout->code_flags) & V8_KIND_BITS
			   : -1;
	int result = kind > layout->baseline_kind ? add_v8_optimised(pc) : STEP_TORN;
	bool has_function = holds_function(sample, walk->frame);

	if (result != STEP_TORN) {
		v8_walk(walk)->in_script |= has_function;
		return result;
	}
	walk->identity = 0;
	if (has_function &&
	    identify_v8_function(
		    v8_field(stack_word(sample, walk->frame - V8_FUNCTION_SLOT), layout->shared))) {
		v8_walk(walk)->in_script = true;
		if (add_v8_anchor(walk->identity, 0, walk->frame, V8_FUNCTION) == STEP_FULL)
			return STEP_FULL;
	}
	if (kind == layout->baseline_kind && walk->identity)
		return add_v8_baseline(pc);
	return kind < 0 ? STEP_MORE : add_v8_anchor(0, 0, pc, V8_STUB);
}

/* A frame that leaves JavaScript keeps its own stack pointer where others keep their function. */
__noinline int could_be_v8_frame(__u64 frame)
{
	const struct wire_sample *sample = staged_sample();

	if (!sample)
		return false;
	__u64 marker = stack_word(sample, frame - V8_CONTEXT);

	return holds_function(sample, frame) ||
	       (marker <= V8_LAST_MARKER && marker > V8_CONSTRUCTOR_ENTRY && !(marker & 1) &&
		frame - stack_word(sample, frame - V8_FUNCTION_SLOT) < WIRE_PAGE_SIZE);
}

/* For when native code has used the frame pointer's register for something else. */
__noinline int search_v8_frame(void)
{
	const struct wire_sample *sample = staged_sample();
	struct frame_walk *walk = frame_walk();

	if (!sample || !walk || v8_walk(walk)->search >= v8_walk(walk)->search_end)
		return STEP_DONE;
	struct v8_walk *v8 = v8_walk(walk);

	v8->in_script = v8->pc = 0;
	v8->has_searched = true;
#pragma unroll
	for (int i = 0; i < 8; i++) {
		__u64 frame = v8->search += sizeof(__u64);

		if (stack_word(sample, frame) - frame - 1 < V8_MAX_FRAME &&
		    could_be_v8_frame(frame)) {
			walk->frame = frame;
			break;
		}
	}
	return STEP_MORE;
}

__noinline int add_v8_frame(void)
{
	const struct wire_sample *sample = staged_sample();
	struct frame_walk *walk = frame_walk();

	if (!sample || !walk)
		return STEP_TORN;
	struct v8_walk *v8 = v8_walk(walk);
	__u64 frame = walk->frame, into = frame - sample->copies[0].address;

	if (into >= sample->copies[0].size || frame % 8)
		return search_v8_frame();
	if (holds_function(sample, frame) && v8->pc != sample->regs[WIRE_REG_COUNT - 1] &&
	    add_v8_place(v8->pc) == STEP_FULL)
		return STEP_FULL;
	__u64 marker = stack_word(sample, frame - V8_CONTEXT), next = stack_word(sample, frame);

	if (v8->in_script && frame > v8->search)
		v8->search = frame;
	v8->pc = stack_word(sample, frame + 8);
	if (v8->in_script && (marker == V8_ENTRY || marker == V8_CONSTRUCTOR_ENTRY)) {
		v8->in_script = v8->search_end = 0;
		next = stack_word(sample, frame - V8_OUTER_EXIT) ?: next;
	}
	/* An unbroken chain to the stack's end has passed over nothing. */
	if (sample->copies[0].size - into < V8_OUTERMOST_SIZE && !v8->has_searched)
		v8->search_end = 0;
	walk->frame = next > frame ? next : 0;
	return STEP_MORE;
}

__noinline int add_v8_frames(void)
{
	return REPEAT(32, add_v8_frame());
}

static __always_inline bool follows_call(__u64 address)
{
	__u64 before = address >> 47 || address < WIRE_PAGE_SIZE ? 0 : read_user_word(address - 8);

	return (before >> 24 & 0xff) == 0xe8 || (before >> 48 & 0xf8ff) == 0xd0ff ||
	       (before >> 40 & 0xf8ff) == 0x50ff || (before >> 16 & 0xf8ff) == 0x90ff;
}

/* The innermost code may have no frame. Then its return address is the frame's own place. */
__noinline int add_v8_leaf_caller(__u64 slot)
{
	const struct wire_sample *sample = staged_sample();
	__u64 word = sample && slot != sample->regs[6] + 8 ? stack_word(sample, slot) : 0;

	return sample && word - sample->copies[0].address > sample->copies[0].size &&
	       follows_call(word) && add_v8_place(word);
}

static __always_inline int walk_frames(struct frame_walk *walk, const struct wire_sample *sample)
{
	__u64 sp = sample->regs[7];
	struct v8_walk *v8 = v8_walk(walk);

	v8->isolate = wire_mix(wire_mix(walk->space, 0), sample->header.tid);
	v8->pc = sample->regs[WIRE_REG_COUNT - 1];
	v8->in_script = v8->has_searched = false;
	v8->search = sp;
	v8->search_end = sample->copies[0].address + at_most(sample->copies[0].size, V8_MAX_SEARCH);
	walk->frame = sample->regs[6];
	add_v8_place(v8->pc);
#pragma nounroll
	for (__u64 i = 0; i < V8_LEAF_WORDS; i++)
		add_v8_leaf_caller(sp + 8 * i);
	return REPEAT(96, add_v8_frames());
}
