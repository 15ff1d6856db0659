/*
 * An interpreter's frames are gone a moment after a sample, and its functions may be. So BPF walks
 * them during the sample. It gives each function an identity that no other ever has, and sends its
 * names with the first sample that meets it.
 */
#pragma once

#include <linux/types.h>

#define INTERPRETER_FILE_SLOTS 256
#define INTERPRETER_FILE_PROBES 4
#define INTERPRETER_PROCESS_SLOTS 16384
#define DESCRIBED_SLOTS 65536
#define JVM_WATCH_SLOTS 1024
#define JVM_WATCH_WORDS 8

enum interpreter_kind {
	INTERPRETER_NONE,
	INTERPRETER_PYTHON,
	INTERPRETER_PHP,
	INTERPRETER_V8,
	INTERPRETER_RUBY,
	INTERPRETER_KINDS
};

/* Offsets of CPython's fields. Those that may be 0 say so. */
struct python_layout {
	__u16 minor;
	__u16 interpreters, next_interpreter, threads;
	__u16 thread_id;
	__u16 c_frame; /* 0, or where a thread keeps a chain of records on the C stack */
	__u16 previous_c_frame;
	__u16 frame; /* in that record, in 3.11 and 3.12; else in the thread */
	__u16 frame_size, previous, code, position;
	__u16 owner; /* or 0; in 3.11, a flag that marks the entry */
	__u16 own_copy; /* or 0: which thread's copy of the bytecode the frame runs */
	__u16 type, size; /* of any object; a string's length is its size */
	__u16 code_size, name, file, first_line, lines;
	__u16 version; /* or 0 */
	__u16 copies; /* or 0 */
	__u16 ascii_text, wide_text, kind_shift;
};

/* Offsets of PHP's. */
struct php_layout {
	__u16 current_frame;
	__u16 opcode_count, opcodes, file, first_line; /* of a function */
};

/* Of V8's. */
struct v8_layout {
	__u16 shared; /* a function's record that all its closures share */
	__u16 name, script, number; /* in that record */
	__u16 first_local; /* of a scope */
	__u16 start; /* or 0, if a scope has its position after its names */
	__u16 bytecode_positions, first_bytecode;
	__u16 bytecode_count; /* how many there are */
	__u16 code_header; /* the size of what lies before machine code */
	__u16 code_start; /* or 0, if that header is the whole record of the code */
	__u16 code_data, code_positions, code_flags, code_size;
	__u16 literals; /* in optimised code's data. Its id, function and inlined calls follow */
	__u16 is_wrapped; /* that function */
	__u16 baseline_kind;
	__u16 has_unsigned_steps; /* in its tables of positions */
	__u16 shared_type, script_type, scope_type, bytecode_type, positions_type, code_type,
		header_type;
};

/* Of Ruby's. */
struct ruby_layout {
	__u16 frame_size;
	__u16 short_text; /* where a string has its bytes, if they fit */
	__u16 line_is_tagged;
	__u16 lines; /* of a body; their count and their index follow */
	__u16 class_name; /* or 0 */
	__u16 attached, singleton_bit;
};

struct interpreter {
	__u64 key; /* of the file; 0 in a free slot */
	/* From the address at which the file's first byte would be mapped. */
	__u64 state, code_type;
	__u32 kind; /* enum interpreter_kind */
	union {
		struct python_layout python;
		struct php_layout php;
		struct v8_layout v8;
		struct ruby_layout ruby;
	};
};

struct interpreter_process {
	__u64 space, base;
	__u32 file;
};

/* Where a JVM counts its steps towards freeing code. user/jit/jvm_counters.c explains them. */
struct jvm_watch {
	__u64 space;
	__u64 addresses[JVM_WATCH_WORDS]; /* of 32 bits each; or 0 */
};

/* BPF and user space share these. Each slot is checked when it is used, so none needs a lock. */
struct interpreter_tables {
	struct interpreter files[INTERPRETER_FILE_SLOTS];
	struct interpreter_process processes[INTERPRETER_PROCESS_SLOTS]; /* by space */
	__u32 described[DESCRIBED_SLOTS]; /* by identity: what has been described */
	struct jvm_watch jvms[JVM_WATCH_SLOTS]; /* by space */
	__u32 kinds; /* a bit for each that is among the files */
};

/* It is this address space's only if it says so. */
static inline struct interpreter_process *interpreter_slot(struct interpreter_tables *tables,
							   __u64 space)
{
	return &tables->processes[space % INTERPRETER_PROCESS_SLOTS];
}

static inline __u32 described_tag(__u64 identity)
{
	return identity >> 32 | 1;
}

static inline int is_marked_described(const struct interpreter_tables *tables, __u64 identity)
{
	return tables->described[identity % DESCRIBED_SLOTS] == described_tag(identity);
}

/* Later samples then leave its description out, so the one that has it must be read first. */
static inline void mark_described(struct interpreter_tables *tables, __u64 identity)
{
	tables->described[identity % DESCRIBED_SLOTS] = described_tag(identity);
}

enum item_type {
	ITEM_FRAME, /* `value` is an identity, or 0; `number` the position in that function */
	ITEM_ENTRY, /* the frames since the last one were run by one call of the interpreter */
	ITEM_ANCHOR, /* `value` is an address in the native frame of such a call */
	ITEM_END, /* the walk has met every frame */
	/*
	 * The parts of a description. `number` bytes follow, padded to 8; several items of one type
	 * are joined. For a text, `value` is the width of a character, or 0 for bytes.
	 */
	ITEM_NAME,
	ITEM_CLASS,
	ITEM_FILE,
	ITEM_LINES, /* two tables. Their `value` means what the language says */
	ITEM_INDEX,
	ITEM_VALUE, /* one of a list of numbers, or of other identities */
	ITEM_DESCRIBED, /* the parts before it are this identity's; `number` is its first line */
};

/*
 * V8's frames are in the stack copy, so its section only tells what they point to. Each ITEM_FRAME
 * is followed by an ITEM_ANCHOR: an address in code, or a frame pointer. Its `number` is one of
 * these.
 */
enum v8_anchor {
	V8_FUNCTION,
	V8_BASELINE,
	V8_OPTIMISED,
	V8_STUB,
};

/* A section is a list of these, from the innermost frame outward. */
struct frame_item {
	__u64 value;
	__u32 number;
	__u32 type; /* enum item_type */
};
