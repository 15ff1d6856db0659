/* JavaScript's functions: one for an interpreted or baseline frame, any number for an optimised
 * one. */
#include <ctype.h>

#include "runtime/v8/v8.h"
#include "unwind/state.h"

/* Words under the frame pointer. */
#define CONTEXT_SLOT 1
#define FUNCTION_SLOT 2
#define BYTECODE_SLOT 4
#define OFFSET_SLOT 5
/* Where the interpreter keeps the last two while it runs. */
#define BYTECODE_REGISTER (UNWIND_R8 + 4)
#define OFFSET_REGISTER (UNWIND_R8 + 1)
#define MAX_NESTING 32 /* of inlined calls */
#define URL_START "file://"

/* By address. Of several for one, the first in order of kind is found. */
static int compare_anchors(const void *left, const void *right)
{
	const struct anchor *a = left, *b = right;

	return compare_u64(a->address, b->address) ?: compare_u64(b->kind, a->kind);
}

static void read_anchors(struct splice *splice, struct cursor section)
{
	struct frame_item frame = { 0 };

	splice->anchors.count = 0;
	for (struct frame_item item; described__next_item(&splice->described, &section, &item);) {
		if (item.type == ITEM_ANCHOR)
			vec_push(&splice->anchors, (struct anchor){ item.value, frame.value,
								    frame.number, item.number });
		frame = item;
	}
	vec_sort(&splice->anchors, compare_anchors);
}

static const struct anchor *anchor_at(const struct splice *splice, uint64_t address)
{
	size_t count = vec_count_up_to(&splice->anchors, address, address);

	return count && splice->anchors.items[count - 1].address == address
		       ? &splice->anchors.items[count - 1]
		       : NULL;
}

/* A module's script is named by a URL. */
static void turn_into_path(char *file)
{
	if (strncmp(file, URL_START, strlen(URL_START)))
		return;
	for (const char *from = file + strlen(URL_START); (*file = *from); file++, from++) {
		if (*from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2])) {
			*file = (char)strtoul((char[]){ from[1], from[2], 0 }, NULL, 16);
			from += 2;
		}
	}
}

/* `position` is one more than the place in its script, or 0. */
static void add_function(struct splice *splice, size_t native, uint64_t identity, uint32_t position,
			 bool is_compiled)
{
	struct frame_key key = { identity, 2ULL * position + is_compiled };

	if (splice__add_again(splice, native, key))
		return;
	const struct description *function = splice__description(splice, identity);
	uint64_t script_identity = function ? description__value(function, 0) : 0;
	struct description *script = splice__description(splice, script_identity);
	struct runtime_frame frame = { LANGUAGE_JAVASCRIPT, .is_compiled = is_compiled };

	if (function && !script_identity && !*function->name)
		return;
	if (function && (script || !script_identity))
		frame.function = *function->name ? function->name : "(anonymous)";
	if (function && script) {
		turn_into_path(script->file);
		frame.file = script->file;
		frame.first_line = v8_script__line(script, splice, function->number);
		frame.line = position ? v8_script__line(script, splice, position - 1) : 0;
	}
	splice__add(splice, native, key, &frame);
}

static void add_optimised(struct splice *splice, size_t native, const struct anchor *anchor)
{
	struct description *code = splice__description(splice, anchor->identity);
	uint64_t functions[MAX_NESTING] = { 0 };
	uint32_t positions[MAX_NESTING] = { 0 };
	size_t depth = 0;

	if (code) {
		struct described_step place = v8_code__position(code, &splice->described,
								anchor->position - (native > 0));

		for (; place.within && depth + 1 < MAX_NESTING; depth++) {
			positions[depth] = place.to;
			functions[depth] =
				description__value(code, v8_code__leave_inlined(code, &place));
		}
		positions[depth] = place.within ? 0 : place.to;
		functions[depth] = description__value(code, 0);
	}
	do {
		add_function(splice, native, functions[depth], positions[depth], true);
		/* Only the code's description leads BPF to those of its inlined functions. */
		if (code && !described__find(&splice->described, functions[depth]))
			described__ask_again(splice->tables, anchor->identity);
	} while (depth--);
}

/* 0 if the frame does not reach that far yet. */
static uint64_t slot_of(const struct splice *splice, const struct unwind_frame *frame,
			uint64_t slot)
{
	struct state stack = { .input = splice->input, .word = 8 };
	uint64_t value, address = frame->bp - 8 * slot;

	return address >= frame->sp && state__read_word(&stack, address, &value) ? value : 0;
}

static bool has_function(const struct splice *splice, size_t native)
{
	const struct unwind_frame *frame = &splice->native[native];

	return frame->bp && (native + 1 == splice->native_count || frame->bp < frame[1].sp) &&
	       slot_of(splice, frame, CONTEXT_SLOT) & slot_of(splice, frame, FUNCTION_SLOT) & 1;
}

static bool find_interpreted(const struct splice *splice, size_t native,
			     const struct description *function, uint32_t *offset)
{
	const struct unwind_frame *frame = &splice->native[native];
	uint64_t first = description__value(function, 1), size = description__value(function, 2);
	uint64_t saved = slot_of(splice, frame, OFFSET_SLOT);
	const uint64_t *regs = splice->input->regs;

	/* The frame's own copy is brought up to date only for a call. */
	if (native <= 1 && regs[UNWIND_BP] == frame->bp &&
	    regs[BYTECODE_REGISTER] == slot_of(splice, frame, BYTECODE_SLOT) &&
	    regs[OFFSET_REGISTER] - first < size)
		saved = regs[OFFSET_REGISTER] << 32;
	*offset = (saved >> 32) - first;
	return !(uint32_t)saved && *offset < size;
}

static void add_unoptimised(struct splice *splice, size_t native, const struct anchor *code,
			    struct cursor sizes)
{
	const struct anchor *anchor = anchor_at(splice, splice->native[native].bp);
	uint64_t identity = anchor && anchor->kind == V8_FUNCTION ? anchor->identity : 0;
	struct description *function = splice__description(splice, identity);
	bool is_baseline = code && code->kind == V8_BASELINE;
	struct description *baseline =
		is_baseline ? splice__description(splice, code->identity) : NULL;
	uint32_t offset;
	bool is_found =
		function &&
		(is_baseline
			 ? baseline && v8_baseline__bytecode(baseline, &splice->described, sizes,
							     code->position - (native > 0), &offset)
			 : (code || splice->native[native].place.image) &&
				   find_interpreted(splice, native, function, &offset));

	add_function(splice, native, identity,
		     is_found ? v8_code__position(function, &splice->described, offset).to : 0,
		     is_baseline);
}

void v8__add_frames(const struct interpreter_module *module, struct splice *splice,
		    struct cursor section)
{
	struct cursor sizes = { 0 };

	read_anchors(splice, section);
	for (size_t i = splice->native_count; i--;) {
		const struct unwind_frame *frame = &splice->native[i];
		bool is_builtin = v8__is_builtin(&frame->place);

		if (is_builtin)
			sizes = image__landmark_bytes(frame->place.image,
						      LANDMARK_V8_BYTECODE_SIZES);
		else if (frame->place.image || !frame->mapped)
			continue;
		const struct anchor *code = anchor_at(splice, frame->address + (i > 0));

		if (code && code->kind == V8_OPTIMISED) {
			splice__use(splice, i, NATIVE_REPLACED);
			add_optimised(splice, i, code);
			continue;
		}
		bool is_function = has_function(splice, i);

		/* Other generated code, such as WebAssembly's, stays as it is. */
		if (is_function && !is_builtin && !(code && code->kind == V8_STUB))
			splice__use(splice, i, NATIVE_REPLACED);
		else if (is_builtin || code)
			splice__use(splice, i, NATIVE_MACHINERY);
		if (is_function)
			add_unoptimised(splice, i, code, sizes);
	}
}
