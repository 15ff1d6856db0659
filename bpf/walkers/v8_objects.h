/* V8's objects, which its collector moves: their types, strings, scripts and functions. */
#pragma once

#include "frame_items.h"

#define V8_LENGTH 8 /* of an array */
#define V8_ELEMENTS 16
#define V8_MAP_TYPE 12
#define V8_KNOWN_TYPES 32
#define V8_NO_TYPE 0xffff
#define V8_MAX_PIECES 16
#define V8_MAX_INLINED 64
#define V8_BLOCK_WORDS 128

/* In the type of a string. */
#define V8_FIRST_OTHER_TYPE 128
#define V8_ONE_BYTE 8
#define V8_UNCACHED 16
enum v8_string_form {
	V8_FLAT,
	V8_PAIR,
	V8_EXTERNAL,
	V8_SLICE,
	V8_ALIAS = 5,
	V8_FORM_BITS = 7
};

#define V8_FUNCTION_DATA 8
#define V8_SCOPE_LOCAL_COUNT 24
#define V8_MAX_LISTED_LOCALS 75 /* from here on, their names are one table */
#define V8_DEBUGGED_SCRIPT 24

struct v8_string {
	__u64 map;
	__u32 hash, length;
	__u64 first, second;
};

struct v8_script {
	__u64 map, source, name, line_offset, unused[4], id;
};

struct v8_walk {
	struct {
		__u64 key, type;
	} types[V8_KNOWN_TYPES]; /* by map. Those that matter never move */
	__u64 isolate; /* a number for it */
	struct v8_script script;
	struct v8_string string;
	__u64 text, text_length, text_width; /* a flat piece of a string */
	__u64 pieces[V8_MAX_PIECES], piece_count; /* those still to come, the next one last */
	__u64 pc; /* in the next frame, or 0 */
	__u64 search, search_end, has_searched;
	__u64 in_script; /* the walk has passed a JavaScript frame, and not yet its entry */
	__u64 code_start, code_map, mismatches;
	__u64 inlined[V8_MAX_INLINED];
	__u64 block[V8_BLOCK_WORDS];
};
_Static_assert(sizeof(struct v8_walk) <= OWN_WORDS * sizeof(__u64), "it fits in a frame_walk");

static __always_inline struct v8_walk *v8_walk(struct frame_walk *walk)
{
	return (struct v8_walk *)walk->own;
}

static __always_inline bool is_v8_object(__u64 value)
{
	return (value & 0xffff800000000007) == 1 && value > WIRE_PAGE_SIZE;
}

static __always_inline __u64 v8_field(__u64 object, __u64 offset)
{
	return read_user_word(object - 1 + offset);
}

static __always_inline __u64 v8_number(__u64 value)
{
	return value >> 32;
}

/* Given an object's first word. During a collection, that may lead to its new place. */
__noinline int v8_type(__u64 map)
{
	struct frame_walk *walk = frame_walk();

	if (map > WIRE_PAGE_SIZE && !(map & 0xffff800000000007))
		map = read_user_word(map);
	if (!walk || !is_v8_object(map))
		return V8_NO_TYPE;
	__u64 key = wire_mix(wire_mix(walk->space, 0), map);
	typeof(*v8_walk(walk)->types) *known = &v8_walk(walk)->types[key % V8_KNOWN_TYPES];
	__u16 type;

	if (known->key == key)
		return known->type;
	if (bpf_probe_read_user(&type, sizeof(type), (void *)(map - 1 + V8_MAP_TYPE)))
		return V8_NO_TYPE;
	known->key = key;
	known->type = type;
	return type;
}

static __always_inline int v8_type_of(__u64 object)
{
	return is_v8_object(object) ? v8_type(v8_field(object, 0)) : V8_NO_TYPE;
}

static __always_inline void push_v8_piece(struct v8_walk *v8, __u64 string)
{
	__u64 next = v8->piece_count++;

	OPAQUE(next);
	v8->pieces[next % V8_MAX_PIECES] = string;
}

/* Takes one piece apart. If it is flat, `text` gets it, and so does an item of any `type` but 0. */
__noinline int take_v8_piece(__u32 type)
{
	struct frame_walk *walk = frame_walk();

	if (!walk || v8_walk(walk)->piece_count > V8_MAX_PIECES)
		return STEP_TORN;
	struct v8_walk *v8 = v8_walk(walk);
	const struct v8_string *string = &v8->string;

	if (!v8->piece_count)
		return STEP_DONE;
	__u64 last = --v8->piece_count;

	OPAQUE(last);
	__u64 piece = v8->pieces[last % V8_MAX_PIECES], skipped = 0, length;

	/* A short one may end with its page. */
	if (bpf_probe_read_user(&v8->string, sizeof(*string), (void *)(piece - 1)) &&
	    bpf_probe_read_user(&v8->string, V8_ELEMENTS, (void *)(piece - 1)))
		return STEP_TORN;
	__u32 form = v8_type(string->map);

	length = string->length;
	if (form < V8_FIRST_OTHER_TYPE && (form & V8_FORM_BITS) == V8_SLICE) {
		skipped = v8_number(string->second);
		piece = string->first;
		bpf_probe_read_user(&v8->string, sizeof(*string), (void *)(piece - 1));
		form = v8_type(string->map);
		if (form & V8_PAIR)
			return STEP_TORN;
	}
	if (form >= V8_FIRST_OTHER_TYPE || !length)
		return STEP_MORE;
	if (form & V8_PAIR) {
		if ((form & V8_FORM_BITS) == V8_PAIR)
			push_v8_piece(v8, string->second);
		push_v8_piece(v8, string->first);
		return STEP_MORE;
	}
	if (form & V8_EXTERNAL && form & V8_UNCACHED)
		return STEP_MORE;
	v8->text_width = form & V8_ONE_BYTE ? 1 : 2;
	v8->text_length = length;
	v8->text = (form & V8_EXTERNAL ? string->second : piece - 1 + V8_ELEMENTS) +
		   skipped * v8->text_width;
	return !type || add_item(type, v8->text_width,
				 at_most(length * v8->text_width, MAX_NAME_BYTES), v8->text)
		       ? STEP_MORE
		       : STEP_FULL;
}

/* What is no string counts as an empty one. */
static __always_inline bool add_v8_text(struct v8_walk *v8, __u32 type, __u64 string)
{
	v8->text_length = v8->piece_count = 0;
	if (is_v8_object(string))
		push_v8_piece(v8, string);
	return REPEAT(32, take_v8_piece(type)) != STEP_FULL;
}

/* Its values are where its source lies and how long that is. The first bytes come with it. */
static __always_inline bool add_v8_script(struct v8_walk *v8)
{
	struct wire_sample *sample = staged_sample();

	if (!sample || !add_v8_text(v8, ITEM_FILE, v8->script.name) ||
	    !add_v8_text(v8, 0, v8->script.source))
		return false;
	__u64 size = v8->text_length * v8->text_width;

	if (size > MAX_ITEM_BYTES)
		sample->header.flags |= WIRE_URGENT;
	if (size)
		add_item(ITEM_LINES, v8->text_width, at_most(size, MAX_ITEM_BYTES), v8->text);
	return add_item(ITEM_VALUE, v8->text, 0, 0) && add_item(ITEM_VALUE, size, 0, 0);
}

static __always_inline bool read_v8_script(struct frame_walk *walk, __u64 script)
{
	struct v8_script *copy = &v8_walk(walk)->script;

	return is_v8_object(script) &&
	       !bpf_probe_read_user(copy, sizeof(*copy), (void *)(script - 1)) &&
	       v8_type(copy->map) == walk->interpreter.v8.script_type;
}

/* Sets `last_file_digest` to the script's identity, or to 0 if a built-in function has none. */
static __always_inline void identify_v8_script(struct frame_walk *walk, __u64 script)
{
	struct v8_walk *v8 = v8_walk(walk);

	if (script == walk->last_file)
		return;
	walk->last_file = script;
	walk->last_file_digest = 0;
	/* Up to Node 20, a debugger's record can stand between a function and its script. */
	if (!read_v8_script(walk, script) &&
	    !read_v8_script(walk, v8_field(script, V8_DEBUGGED_SCRIPT)))
		return;
	walk->last_file_digest = wire_mix(v8->isolate, v8->script.id);
	if (begin_description(walk->last_file_digest))
		end_description(walk->last_file_digest, v8_number(v8->script.line_offset),
				add_v8_script(v8));
}

static __always_inline bool add_v8_table(__u32 type, __u64 value, __u64 array)
{
	return add_table(type, value, v8_number(v8_field(array, V8_LENGTH)),
			 array - 1 + V8_ELEMENTS);
}

/* The value has the table's true size, and then a bit for its format. */
static __always_inline bool add_v8_positions(const struct v8_layout *layout, __u64 array)
{
	return add_v8_table(ITEM_LINES,
			    v8_number(v8_field(array, V8_LENGTH)) << 1 | layout->has_unsigned_steps,
			    array);
}

/* Adds two values: how far the first bytecode is from a pointer to them all, and their size. */
__noinline int add_v8_bytecode(__u64 bytecode)
{
	const struct frame_walk *walk = frame_walk();

	if (!walk)
		return false;
	const struct v8_layout *layout = &walk->interpreter.v8;

	if (v8_type_of(bytecode) == layout->code_type)
		bytecode = v8_field(bytecode, layout->code_data);
	else if (v8_type_of(bytecode) != layout->bytecode_type)
		bytecode = v8_field(bytecode, V8_FUNCTION_DATA);
	if (v8_type_of(bytecode) != layout->bytecode_type)
		return true;
	__u64 positions = v8_field(bytecode, layout->bytecode_positions);

	return add_item(ITEM_VALUE, layout->first_bytecode - 1, 0, 0) &&
	       add_item(ITEM_VALUE, v8_number(v8_field(bytecode, V8_LENGTH)), 0, 0) &&
	       (v8_type_of(positions) != layout->positions_type ||
		add_v8_positions(layout, positions));
}

/* Its first value is its script, and its number is its position there. */
static __always_inline void describe_v8_function(struct frame_walk *walk)
{
	const struct v8_layout *layout = &walk->interpreter.v8;
	const __u8 *shared = walk->function_bytes;
	__u64 name = field_of(shared, layout->name), inferred = 0, start = 0;
	struct v8_walk *v8 = v8_walk(walk);

	if (walk->last_file_digest && !(__u32)field_of(shared, layout->number)) {
		name = 0;
	} else if (v8_type_of(name) == layout->scope_type) {
		__u64 locals = v8_number(v8_field(name, V8_SCOPE_LOCAL_COUNT));
		__u64 after = layout->first_local +
			      8 * (locals + (locals < V8_MAX_LISTED_LOCALS ? locals : 1));

		start = v8_number(v8_field(name, layout->start ?: after + 24));
		inferred = v8_field(name, after + 16);
		name = v8_field(name, after);
	}
	end_description(walk->identity, start,
			add_v8_text(v8, ITEM_NAME, name) &&
				(v8->text_length || add_v8_text(v8, ITEM_NAME, inferred)) &&
				add_item(ITEM_VALUE, walk->last_file_digest, 0, 0) &&
				add_v8_bytecode(field_of(shared, V8_FUNCTION_DATA)));
}

/* Sets `identity`. Scripts are numbered, and so are the functions of each; no number comes twice.
 */
__noinline int identify_v8_function(__u64 shared)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return false;
	const struct v8_layout *layout = &walk->interpreter.v8;
	const __u8 *bytes = walk->function_bytes;

	walk->identity = 0;
	if (!is_v8_object(shared) ||
	    !read_object(walk->function_bytes, layout->number + 4, shared - 1) ||
	    v8_type(field_of(bytes, 0)) != layout->shared_type)
		return false;
	__u32 number = field_of(bytes, layout->number);

	identify_v8_script(walk, field_of(bytes, layout->script));
	/* A script that is not in memory must not make its functions look built in. */
	if (!walk->last_file_digest && (int)number > 0)
		return false;
	walk->identity = walk->last_file_digest ? wire_mix(walk->last_file_digest, number)
						: wire_mix(wire_mix(v8_walk(walk)->isolate, shared),
							   field_of(bytes, layout->name));
	if (begin_description(walk->identity))
		describe_v8_function(walk);
	return true;
}
