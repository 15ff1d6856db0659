/* CPython's frames. user/runtime/python/layouts.c has the offsets for each version. */
#include "walker.h"

#define PYTHON_THREAD_SLOTS 4096 /* in the cache: each thread's state, as it was last found */
#define PYTHON_NEXT_THREAD 8
#define PYTHON_THREAD_SIZE 512 /* at most */
#define PYTHON_OWNED_BY_C 3 /* and above */
#define PYTHON_TAG_BITS 7ULL
#define PYTHON_COMPACT 8
#define PYTHON_ASCII 16
#define PYTHON_NO_HASH (-1ULL)

/* True if the state is this thread's, and runs something. The walk then stands at its frame. */
__noinline int enter_python_thread(__u64 state)
{
	const struct wire_sample *sample = staged_sample();
	struct frame_walk *walk = frame_walk();

	if (!sample || !walk)
		return false;
	const struct python_layout *layout = &walk->interpreter.python;

	/* pthread_self() is the thread pointer. */
	if (read_user_word(state + layout->thread_id) != sample->thread_pointer)
		return false;
	__u64 c_frame = layout->c_frame ? read_user_word(state + layout->c_frame) : 0;
	__u64 frame = read_user_word((layout->c_frame && layout->minor > 10 ? c_frame : state) +
				     layout->frame);

	if (!frame)
		return false;
	walk->thread = state;
	walk->frame = frame;
	walk->other = layout->minor < 12 ? c_frame : 0;
	walker_cache()[(__u32)sample->header.tid % PYTHON_THREAD_SLOTS] = state;
	return true;
}

/* During the search, `frame` is a thread's state, and `other` the next interpreter. */
__noinline int try_python_thread(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || (!walk->frame && !walk->other))
		return STEP_TORN;
	if (!walk->frame) {
		walk->frame = read_user_word(walk->other + walk->interpreter.python.threads);
		walk->other =
			read_user_word(walk->other + walk->interpreter.python.next_interpreter);
		return STEP_MORE;
	}
	if (enter_python_thread(walk->frame))
		return STEP_DONE;
	walk->frame = read_user_word(walk->frame + PYTHON_NEXT_THREAD);
	return STEP_MORE;
}

__noinline int try_python_threads(void)
{
	return REPEAT(32, try_python_thread());
}

__noinline int find_python_thread(void)
{
	const struct wire_sample *sample = staged_sample();
	struct frame_walk *walk = frame_walk();

	if (!sample || !walk)
		return false;
	if (enter_python_thread(walker_cache()[(__u32)sample->header.tid % PYTHON_THREAD_SLOTS]))
		return true;
	walk->frame = 0;
	walk->other = read_user_word(walk->base + walk->interpreter.state +
				     walk->interpreter.python.interpreters);
	return REPEAT(32, try_python_threads()) == STEP_DONE;
}

struct python_text {
	__u64 length, hash;
	__u32 state;
};

static __always_inline __u64 digest_python_text(const struct python_layout *layout, __u64 string)
{
	struct python_text text = { 0 };

	bpf_probe_read_user(&text, sizeof(text), (void *)(string + layout->size));
	if (text.hash == PYTHON_NO_HASH)
		text.hash = digest_text(string + layout->ascii_text, text.length);
	return wire_mix(string, text.hash);
}

/* A freed function's address soon passes to another. Before 3.12, only its names tell them apart.
 */
__noinline int identify_python_code(__u64 code)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return 0;
	const struct python_layout *layout = &walk->interpreter.python;
	const __u8 *bytes = walk->function_bytes;
	__u64 name = field_of(bytes, layout->name), file = field_of(bytes, layout->file);
	__u32 version = layout->version ? field_of(bytes, layout->version) : 0;

	walk->identity = wire_mix(wire_mix(wire_mix(walk->space, 0), code), name);
	if (version) {
		walk->identity = wire_mix(walk->identity, version);
		return 0;
	}
	if (file != walk->last_file) {
		walk->last_file = file;
		walk->last_file_digest = digest_python_text(layout, file);
	}
	walk->identity = wire_mix(wire_mix(walk->identity, walk->last_file_digest),
				  digest_python_text(layout, name));
	walk->identity = wire_mix(wire_mix(walk->identity, field_of(bytes, layout->lines)),
				  (__u32)field_of(bytes, layout->first_line));
	return 0;
}

static __always_inline bool add_python_text(const struct python_layout *layout, __u32 type,
					    __u64 string)
{
	struct python_text text = { 0 };

	bpf_probe_read_user(&text, sizeof(text), (void *)(string + layout->size));
	__u32 state = text.state >> layout->kind_shift % 32, width = state & 7;

	return state & PYTHON_COMPACT &&
	       add_item(type, width, at_most(text.length * width, MAX_NAME_BYTES),
			string + (state & PYTHON_ASCII ? layout->ascii_text : layout->wide_text));
}

__noinline int describe_python_code(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return 0;
	const struct python_layout *layout = &walk->interpreter.python;
	const __u8 *bytes = walk->function_bytes;
	__u64 lines = field_of(bytes, layout->lines) + layout->size;

	/* A bytes object has its size, its hash and then its contents. */
	return end_description(
		walk->identity, field_of(bytes, layout->first_line),
		add_python_text(layout, ITEM_NAME, field_of(bytes, layout->name)) &&
			add_python_text(layout, ITEM_FILE, field_of(bytes, layout->file)) &&
			add_table(ITEM_LINES, layout->minor, read_user_word(lines), lines + 16));
}

/* In bytes of bytecode. It is negative before the first instruction. */
static __always_inline int python_position(const struct frame_walk *walk, __u64 code)
{
	const struct python_layout *layout = &walk->interpreter.python;
	__u64 position = field_of(walk->frame_bytes, layout->position);
	__u32 copy = layout->own_copy ? field_of(walk->frame_bytes, layout->own_copy) : 0;

	if (layout->minor <= 10)
		return layout->minor == 10 ? 2 * position : position;
	if (copy)
		return position - read_user_word(field_of(walk->function_bytes, layout->copies) +
						 8 + 8ULL * copy);
	return position - code - layout->code_size;
}

__noinline int add_python_frame(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return STEP_TORN;
	const struct python_layout *layout = &walk->interpreter.python;
	__u64 frame = walk->frame;

	if (!frame)
		return STEP_DONE;
	if (!read_object(walk->frame_bytes, layout->frame_size, frame))
		return STEP_TORN;
	__u8 owner = field_of(walk->frame_bytes, layout->owner);
	__u64 code = field_of(walk->frame_bytes, layout->code) & ~PYTHON_TAG_BITS;

	walk->frame = field_of(walk->frame_bytes, layout->previous);
	if (layout->minor >= 12 && owner >= PYTHON_OWNED_BY_C)
		return add_item(ITEM_ENTRY, 0, 0, 0) && add_item(ITEM_ANCHOR, frame, 0, 0)
			       ? STEP_MORE
			       : STEP_FULL;
	if (!read_object(walk->function_bytes, layout->code_size, code) ||
	    field_of(walk->function_bytes, layout->type) !=
		    walk->base + walk->interpreter.code_type)
		return STEP_TORN;
	identify_python_code(code);
	if (begin_description(walk->identity))
		describe_python_code();
	if (!add_item(ITEM_FRAME, walk->identity, (__u32)python_position(walk, code), 0))
		return STEP_FULL;
	if (layout->minor < 11 || (layout->minor == 11 && owner))
		add_item(ITEM_ENTRY, 0, 0, 0);
	return STEP_MORE;
}

/* The chain ends at a record that is part of the thread's state. */
__noinline int add_python_anchor(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || !walk->other || walk->other - walk->thread < PYTHON_THREAD_SIZE)
		return STEP_DONE;
	__u64 record = walk->other;

	walk->other = read_user_word(record + walk->interpreter.python.previous_c_frame);
	return add_item(ITEM_ANCHOR, record, 0, 0) ? STEP_MORE : STEP_FULL;
}

__noinline int add_python_items(int are_anchors)
{
	return are_anchors ? REPEAT(32, add_python_anchor()) : REPEAT(32, add_python_frame());
}

static __always_inline int walk_frames(struct frame_walk *walk, const struct wire_sample *sample)
{
	if (!find_python_thread())
		return STEP_DONE;
	int result = REPEAT(64, add_python_items(false));

	REPEAT(64, add_python_items(true));
	return result;
}
