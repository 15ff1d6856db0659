/* Ruby's frames. user/runtime/ruby/ruby.c has the offsets that differ between versions. */
#include "walker.h"

/* In an object's first word. */
#define RUBY_TYPE_BITS 0x1f
#define RUBY_CLASS 2
#define RUBY_MODULE 3
#define RUBY_STRING 5
#define RUBY_ARRAY 7
#define RUBY_INTERNAL_BITS 0xf01f
#define RUBY_VARIABLES 0x201a
#define RUBY_METHOD 0x601a
#define RUBY_CODE 0x701a
#define RUBY_LONG_STRING (1 << 13)
#define RUBY_SHORT_ARRAY (1 << 13)
#define RUBY_SHORT_LENGTH(flags) ((flags) >> 14 & 31) /* in 3.1 */

/* In a frame's flags. */
#define RUBY_OUTERMOST_SCOPE 2
#define RUBY_CALLED_FROM_C 0x20
#define RUBY_HAS_NO_CODE 0x80
#define RUBY_FRAME_BITS 0x7fff0001
#define RUBY_C_FUNCTION 0x55550001
#define RUBY_PLACEHOLDER 0x79990001

/* In the body of a piece of code. */
#define RUBY_CODE_SIZE 4
#define RUBY_INSTRUCTIONS 8
#define RUBY_PATH 64
#define RUBY_LABEL 80
#define RUBY_FIRST_LINE 88
#define RUBY_LINE_SIZE 12
#define RUBY_INDEX_SIZE(code_size) \
	((code_size) > 54 ? 48 + ((code_size)-54 + 511) / 512 * 80 : ((code_size) + 8) / 9 * 8)

#define RUBY_NAMES 16 /* in the table of symbols */
#define RUBY_NAMES_IN_ARRAY 512
#define RUBY_LAST_OPERATOR 255
#define RUBY_TLS_WORDS 16 /* for each step of the search */
/* The cache has, by address space, how far under the thread pointer a thread keeps its context. */
#define RUBY_PROCESS_SLOTS 1024

struct ruby_context {
	__u64 stack, stack_words, frame;
};

struct ruby_frame {
	__u64 pc, sp, code, self, scope;
};

/* The three words that end where a frame's `scope` points. */
struct ruby_scope {
	__u64 method, outer, flags;
};

/* Any object's first words. */
union ruby_object {
	struct {
		__u64 flags, class, words[3];
	};
	struct {
		__u64 unused[3], name, owner;
	} method;
};

struct ruby_walk {
	struct ruby_context context;
	struct ruby_scope scope;
	union ruby_object object;
	__u64 text, text_length; /* of the last string that was read */
	__u64 class_name, is_singleton;
	__u64 last_owner, owner_digest;
};

static __always_inline struct ruby_walk *ruby_walk(struct frame_walk *walk)
{
	return (struct ruby_walk *)walk->own;
}

/* The bits of its flags that `mask` has, or 0 if it is no object. */
static __always_inline __u64 read_ruby_object(struct ruby_walk *ruby, __u64 address, __u64 mask)
{
	return address % 8 || address < WIRE_PAGE_SIZE ||
			       bpf_probe_read_user(&ruby->object, sizeof(ruby->object),
						   (void *)address)
		       ? 0
		       : ruby->object.flags & mask;
}

__noinline int read_ruby_text(__u64 string)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || read_ruby_object(ruby_walk(walk), string, RUBY_TYPE_BITS) != RUBY_STRING)
		return false;
	struct ruby_walk *ruby = ruby_walk(walk);
	__u64 short_text = walk->interpreter.ruby.short_text, flags = ruby->object.flags;

	ruby->text = flags & RUBY_LONG_STRING ? ruby->object.words[1] : string + short_text;
	ruby->text_length = flags & RUBY_LONG_STRING || short_text > 16 ? ruby->object.words[0]
									: RUBY_SHORT_LENGTH(flags);
	return true;
}

/* A freed string's address soon passes to another. */
static __always_inline __u64 digest_ruby_text(struct ruby_walk *ruby, __u64 string)
{
	return read_ruby_text(string) ? wire_mix(string, digest_text(ruby->text, ruby->text_length))
				      : 0;
}

static __always_inline bool add_ruby_text(struct ruby_walk *ruby, __u32 type, __u64 string)
{
	return read_ruby_text(string) &&
	       add_item(type, 0, at_most(ruby->text_length, MAX_NAME_BYTES), ruby->text);
}

static __always_inline __u64 ruby_element(struct ruby_walk *ruby, __u64 array, __u64 index)
{
	if (read_ruby_object(ruby, array, RUBY_TYPE_BITS) != RUBY_ARRAY)
		return 0;
	return read_user_word(
		(ruby->object.flags & RUBY_SHORT_ARRAY ? array + 16 : ruby->object.words[2]) +
		8 * index);
}

/* A pair of the path as it was given and the real one, or one string for both. */
static __always_inline __u64 ruby_path(struct ruby_walk *ruby, __u64 path)
{
	__u64 real = ruby_element(ruby, path, 1);

	return real > WIRE_PAGE_SIZE ? real : ruby_element(ruby, path, 0) ?: path;
}

/* Sets `class_name` and `owner_digest`. A class method's owner is attached to its class. */
__noinline int identify_ruby_owner(__u64 owner)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || owner == ruby_walk(walk)->last_owner)
		return 0;
	const struct ruby_layout *layout = &walk->interpreter.ruby;
	struct ruby_walk *ruby = ruby_walk(walk);

	ruby->last_owner = owner;
	ruby->class_name = ruby->owner_digest = ruby->is_singleton = 0;
	if (!owner || !layout->class_name)
		return 0;
	__u64 flags = read_ruby_object(ruby, owner, ~0ULL);

	if ((flags & RUBY_TYPE_BITS) == RUBY_CLASS && flags >> layout->singleton_bit % 64 & 1) {
		ruby->is_singleton = true;
		owner = read_user_word(owner + layout->attached);
		flags = read_ruby_object(ruby, owner, ~0ULL);
	}
	if ((flags & RUBY_TYPE_BITS) != RUBY_CLASS && (flags & RUBY_TYPE_BITS) != RUBY_MODULE)
		return 0;
	__u64 name = read_user_word(owner + layout->class_name);

	ruby->owner_digest = digest_ruby_text(ruby, name);
	ruby->class_name = ruby->owner_digest ? name : 0;
	ruby->owner_digest += ruby->is_singleton;
	return 0;
}

/* Its one value says whether it is a class method. */
static __always_inline bool add_ruby_owner(struct ruby_walk *ruby)
{
	return !ruby->class_name || (add_ruby_text(ruby, ITEM_CLASS, ruby->class_name) &&
				     add_item(ITEM_VALUE, ruby->is_singleton, 0, 0));
}

static __always_inline bool read_ruby_scope(struct ruby_walk *ruby, __u64 scope)
{
	return !bpf_probe_read_user(&ruby->scope, sizeof(ruby->scope), (void *)(scope - 16));
}

__noinline int leave_ruby_block(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || ruby_walk(walk)->scope.flags & RUBY_OUTERMOST_SCOPE)
		return STEP_DONE;
	return read_ruby_scope(ruby_walk(walk), ruby_walk(walk)->scope.outer & ~3ULL) ? STEP_MORE
										      : STEP_TORN;
}

/* Leaves the method in `object`. Variables such as $~ push it one step away. */
__noinline int read_ruby_method(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || REPEAT(16, leave_ruby_block()) != STEP_DONE)
		return false;
	struct ruby_walk *ruby = ruby_walk(walk);
	__u64 type = read_ruby_object(ruby, ruby->scope.method, RUBY_INTERNAL_BITS);

	if (type == RUBY_VARIABLES)
		type = read_ruby_object(ruby, ruby->object.class, RUBY_INTERNAL_BITS);
	return type == RUBY_METHOD;
}

/* The name of a C function is never freed. */
__noinline int add_ruby_c_function(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || !read_ruby_method())
		return add_item(ITEM_FRAME, 0, 0, 0);
	struct ruby_walk *ruby = ruby_walk(walk);
	__u64 id = ruby->object.method.name, serial = id > RUBY_LAST_OPERATOR ? id >> 4 : id;

	identify_ruby_owner(ruby->object.method.owner);
	walk->identity = wire_mix(wire_mix(wire_mix(walk->space, 0), id), ruby->owner_digest);
	if (begin_description(walk->identity)) {
		__u64 names = read_user_word(walk->base + walk->interpreter.state + RUBY_NAMES);

		names = ruby_element(ruby, names, serial / RUBY_NAMES_IN_ARRAY);
		names = ruby_element(ruby, names, serial % RUBY_NAMES_IN_ARRAY * 2);
		end_description(walk->identity, 0,
				add_ruby_text(ruby, ITEM_NAME, names) && add_ruby_owner(ruby));
	}
	return add_item(ITEM_FRAME, walk->identity, 0, 0);
}

__noinline int describe_ruby_code(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return 0;
	const struct ruby_layout *layout = &walk->interpreter.ruby;
	const __u8 *body = walk->function_bytes;
	struct ruby_walk *ruby = ruby_walk(walk);
	__u64 size = (__u32)field_of(body, RUBY_CODE_SIZE);
	__u64 count = (__u32)field_of(body, layout->lines + 16);
	bool is_complete =
		add_ruby_text(ruby, ITEM_NAME, field_of(body, RUBY_LABEL)) &&
		add_ruby_owner(ruby) &&
		add_ruby_text(ruby, ITEM_FILE, ruby_path(ruby, field_of(body, RUBY_PATH))) &&
		add_table(ITEM_LINES, 0, count * RUBY_LINE_SIZE, field_of(body, layout->lines)) &&
		(count < 2 || add_table(ITEM_INDEX, 0, RUBY_INDEX_SIZE(size),
					field_of(body, layout->lines + 24)));

	return end_description(walk->identity,
			       (__u32)field_of(body, RUBY_FIRST_LINE) >> layout->line_is_tagged % 2,
			       is_complete);
}

/* The position is one more than the word that runs, or 0 if compiled code has not noted it. */
__noinline int add_ruby_code(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return false;
	const struct ruby_frame *frame = (void *)walk->frame_bytes;
	const __u8 *body = walk->function_bytes;
	struct ruby_walk *ruby = ruby_walk(walk);

	if (read_ruby_object(ruby, frame->code, RUBY_INTERNAL_BITS) != RUBY_CODE ||
	    !read_object(walk->function_bytes, walk->interpreter.ruby.lines + 32,
			 ruby->object.words[0]))
		return add_item(ITEM_FRAME, 0, 0, 0);
	__u64 size = (__u32)field_of(body, RUBY_CODE_SIZE), path = field_of(body, RUBY_PATH);
	__u64 position = (frame->pc - field_of(body, RUBY_INSTRUCTIONS)) / 8;

	if (path != walk->last_file) {
		walk->last_file = path;
		walk->last_file_digest = digest_ruby_text(ruby, ruby_path(ruby, path));
	}
	identify_ruby_owner(walk->interpreter.ruby.class_name && read_ruby_method()
				    ? ruby->object.method.owner
				    : 0);
	walk->identity = wire_mix(wire_mix(wire_mix(walk->space, 0), frame->code),
				  size << 32 | (__u32)field_of(body, RUBY_FIRST_LINE));
	walk->identity = wire_mix(wire_mix(walk->identity, walk->last_file_digest),
				  digest_ruby_text(ruby, field_of(body, RUBY_LABEL)));
	walk->identity = wire_mix(walk->identity, ruby->owner_digest);
	if (begin_description(walk->identity))
		describe_ruby_code();
	return add_item(ITEM_FRAME, walk->identity, position <= size ? position : 0, 0);
}

/* The outermost frame only marks the stack's end. */
__noinline int add_ruby_frame(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return STEP_TORN;
	const struct ruby_frame *frame = (void *)walk->frame_bytes;
	struct ruby_walk *ruby = ruby_walk(walk);
	__u64 address = walk->frame;

	walk->frame += walk->interpreter.ruby.frame_size;
	if (walk->frame >= ruby->context.stack + 8 * ruby->context.stack_words)
		return STEP_DONE;
	if (!read_object(walk->frame_bytes, sizeof(*frame), address) ||
	    !read_ruby_scope(ruby, frame->scope))
		return STEP_TORN;
	__u64 flags = ruby->scope.flags;

	if ((flags & RUBY_FRAME_BITS) == RUBY_C_FUNCTION)
		return add_ruby_c_function() ? STEP_MORE : STEP_FULL;
	if ((flags & RUBY_FRAME_BITS) == RUBY_PLACEHOLDER || flags & RUBY_HAS_NO_CODE)
		return STEP_MORE;
	if (!add_ruby_code())
		return STEP_FULL;
	if (flags & RUBY_CALLED_FROM_C)
		add_item(ITEM_ENTRY, 0, 0, 0);
	return STEP_MORE;
}

__noinline int add_ruby_frames(void)
{
	return REPEAT(32, add_ruby_frame());
}

/* A context is known by its shape: its frames fill the end of its stack. */
__noinline int enter_ruby_context(__u32 slot)
{
	const struct wire_sample *sample = staged_sample();
	struct frame_walk *walk = frame_walk();

	if (!sample || !walk || !slot)
		return false;
	struct ruby_context *context = &ruby_walk(walk)->context;
	__u64 address = read_user_word(sample->thread_pointer - slot);

	if (address % 8 || address < WIRE_PAGE_SIZE || address >> 47 ||
	    bpf_probe_read_user(context, sizeof(*context), (void *)address))
		return false;
	__u64 size = 8 * context->stack_words, used = context->stack + size - context->frame;

	if (context->stack_words - 256 > 1ULL << 28 || context->stack % 8 || !used ||
	    used >= size || used % (walk->interpreter.ruby.frame_size ?: 1))
		return false;
	walk->frame = context->frame;
	walker_cache()[walk->space % RUBY_PROCESS_SLOTS] = slot;
	return true;
}

__noinline int search_ruby_context(__u32 step)
{
#pragma nounroll
	for (__u32 i = 1; i <= RUBY_TLS_WORDS; i++)
		if (enter_ruby_context(8 * (step * RUBY_TLS_WORDS + i)))
			return true;
	return false;
}

/* A stripped Ruby has no name for the variable. */
static __always_inline int walk_frames(struct frame_walk *walk, const struct wire_sample *sample)
{
	bool is_found = enter_ruby_context(walker_cache()[walk->space % RUBY_PROCESS_SLOTS]);

#pragma nounroll
	for (__u32 step = 0; step < 32 && !is_found; step++)
		is_found = search_ruby_context(step);
	ruby_walk(walk)->last_owner = ~0ULL;
	return is_found ? REPEAT(64, add_ruby_frames()) : STEP_DONE;
}
