/* PHP's frames. user/runtime/php/php.c has the offsets that differ between versions. */
#include "walker.h"

#define PHP_CALLED_FROM_C (1U << 17)
#define PHP_INTERNAL_FUNCTION 1
#define PHP_EVAL_CODE 4
#define PHP_CLASS_NAME 8
#define PHP_OPCODE_SIZE 32
#define PHP_OPCODE_LINE 24
#define PHP_STRING_HASH 8
#define PHP_STRING_LENGTH 16
#define PHP_STRING_TEXT 24

/* zend_execute_data */
struct php_frame {
	__u64 opcode, call, result, function, object;
	__u32 flags, argument_count;
	__u64 previous;
};

/* The start of zend_function. */
struct php_function {
	__u8 type;
	__u64 name, class;
};

static __always_inline __u64 digest_php_text(__u64 string)
{
	__u64 hash_and_length[2] = { 0 };

	if (!string)
		return 0;
	bpf_probe_read_user(hash_and_length, sizeof(hash_and_length),
			    (void *)(string + PHP_STRING_HASH));
	return hash_and_length[0]
		       ?: (__u64)digest_text(string + PHP_STRING_TEXT, hash_and_length[1]);
}

static __always_inline bool add_php_text(__u32 type, __u64 string)
{
	return !string ||
	       add_item(type, 0,
			at_most(read_user_word(string + PHP_STRING_LENGTH), MAX_NAME_BYTES),
			string + PHP_STRING_TEXT);
}

/* Each request makes its functions anew, so only their names tell which they are. */
__noinline int identify_php_function(__u64 file, __u32 first_line)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return 0;
	const struct php_function *function = (void *)walk->function_bytes;
	__u64 class = function->class && function->name
			      ? read_user_word(function->class + PHP_CLASS_NAME)
			      : 0;

	if (file != walk->last_file) {
		walk->last_file = file;
		walk->last_file_digest = digest_php_text(file);
	}
	walk->identity =
		wire_mix(wire_mix(walk->space, first_line), file ? walk->last_file_digest : 0);
	walk->identity = wire_mix(walk->identity, digest_php_text(function->name));
	walk->identity = wire_mix(walk->identity, digest_php_text(class));
	if (begin_description(walk->identity))
		end_description(walk->identity, first_line,
				add_php_text(ITEM_NAME, function->name) &&
					add_php_text(ITEM_CLASS, class) &&
					add_php_text(ITEM_FILE, file));
	return 0;
}

/* The running function has its place in %r15, which `other` holds; a caller has saved its own. */
static __always_inline __u32 php_line(struct frame_walk *walk, __u64 saved)
{
	const struct php_layout *layout = &walk->interpreter.php;
	__u64 first = field_of(walk->function_bytes, layout->opcodes);
	__u64 size = (__u64)(__u32)field_of(walk->function_bytes, layout->opcode_count) *
		     PHP_OPCODE_SIZE;
	__u64 opcode = walk->other - first < size ? walk->other : saved;

	return opcode - first < size ? read_user_word(opcode + PHP_OPCODE_LINE) : 0;
}

__noinline int add_php_frame(void)
{
	struct frame_walk *walk = frame_walk();

	if (!walk)
		return STEP_TORN;
	const struct php_layout *layout = &walk->interpreter.php;
	const struct php_frame *frame = (void *)walk->frame_bytes;
	const struct php_function *function = (void *)walk->function_bytes;

	if (!walk->frame)
		return STEP_DONE;
	if (!read_object(walk->frame_bytes, sizeof(*frame), walk->frame))
		return STEP_TORN;
	walk->frame = frame->previous;
	if (!frame->function)
		return STEP_MORE;
	/* An internal function is shorter, and may end with its page. */
	if (!read_object(walk->function_bytes, layout->first_line + 8, frame->function) &&
	    (!read_object(walk->function_bytes, sizeof(*function), frame->function) ||
	     function->type != PHP_INTERNAL_FUNCTION))
		return STEP_TORN;
	bool has_source = function->type > PHP_INTERNAL_FUNCTION;

	if (function->type > PHP_EVAL_CODE)
		return STEP_TORN;
	if (!has_source && !function->name)
		return STEP_MORE;
	identify_php_function(has_source ? field_of(walk->function_bytes, layout->file) : 0,
			      has_source ? field_of(walk->function_bytes, layout->first_line) : 0);
	if (!add_item(ITEM_FRAME, walk->identity, has_source ? php_line(walk, frame->opcode) : 0,
		      0))
		return STEP_FULL;
	walk->other = 0;
	if (has_source && frame->flags & PHP_CALLED_FROM_C)
		add_item(ITEM_ENTRY, 0, 0, 0);
	return STEP_MORE;
}

__noinline int add_php_frames(void)
{
	return REPEAT(32, add_php_frame());
}

static __always_inline int walk_frames(struct frame_walk *walk, const struct wire_sample *sample)
{
	/* PHP runs only in its first thread. */
	if (sample->header.pid != sample->header.tid)
		return STEP_DONE;
	walk->frame = read_user_word(walk->base + walk->interpreter.state +
				     walk->interpreter.php.current_frame);
	walk->other = sample->regs[15];
	return REPEAT(64, add_php_frames());
}
