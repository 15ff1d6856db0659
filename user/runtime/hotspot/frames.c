/* Java's methods: one for each interpreted frame, and any number for a compiled one. */
#include "runtime/hotspot/hotspot.h"
#include "unwind/state.h"
#include "x86/decode.h"

/* Words under an interpreted frame's frame pointer. */
#define METHOD_SLOT 3
#define BYTECODE_SLOT(version) ((version) > 8 ? 8 : 7)

static void add_method(struct splice *splice, size_t native, const struct known_method *known,
		       uint32_t bci, bool is_compiled)
{
	struct frame_key key = { hash_u64(splice->input->process) + known->serial,
				 2ULL * bci + is_compiled };
	const struct java_method *method = &known->method;

	if (!splice__add_again(splice, native, key))
		splice__add(splice, native, key,
			    &(struct runtime_frame){ LANGUAGE_JAVA, method->name, method->file,
						     java_method__line(method, bci),
						     .is_compiled = is_compiled });
}

static void add_without_line(struct splice *splice, size_t native, const char *name,
			     bool is_compiled)
{
	splice__add(splice, native, (struct frame_key){ 0 },
		    &(struct runtime_frame){ LANGUAGE_JAVA, name, .is_compiled = is_compiled });
}

/* The next safepoint in memory is not the next to run if a jump, or a loop's end, comes first. */
static uint64_t past_next_jump(const struct unwind_input *input, const struct jvm_blob *blob)
{
	uint64_t ip = input->regs[UNWIND_IP], point = jvm_blob__next_point(blob, ip);
	struct cursor c = cursor__over(input->code, input->code_size);

	for (struct x86_insn insn; ip + c.at < point && x86__decode(&c, 8, &insn);) {
		uint64_t target = ip + c.at + insn.immediate;

		if (insn.flow == X86_JUMP || (insn.flow == X86_BRANCH && target <= ip))
			return target >= blob->code && target < blob->end ? target : ip;
		if (insn.flow != X86_NEXT && insn.flow != X86_BRANCH)
			break;
	}
	return ip;
}

static void add_compiled(struct splice *splice, size_t native, const struct jvm_blob *blob)
{
	struct java_scope scopes[JAVA_MAX_INLINE_DEPTH];
	bool in_call = native;
	uint64_t address =
		in_call ? splice->native[native].address + 1 : past_next_jump(splice->input, blob);
	size_t count = jvm_blob__scopes_at(blob, address, in_call, scopes);

	splice__use(splice, native, NATIVE_REPLACED);
	if (!count)
		add_without_line(splice, native, blob->name, true);
	while (count--) {
		const struct known_method *known =
			jit__java_method(splice->jit, splice->sample, scopes[count].method);

		if (known)
			add_method(splice, native, known, scopes[count].bci, true);
		else
			add_without_line(splice, native, NULL, true);
	}
}

static void add_interpreted(struct splice *splice, size_t native, uint32_t version)
{
	const struct unwind_frame *frame = &splice->native[native];
	struct state stack = { .input = splice->input, .word = 8 };
	uint64_t slot = frame->bp - 8ULL * BYTECODE_SLOT(version), address, bytecode;

	/* While a method is entered or left, the frame is not whole, and the time is its caller's.
	 */
	if (!frame->bp || slot < frame->sp ||
	    (native + 1 < splice->native_count && frame->bp >= frame[1].sp) ||
	    !state__read_word(&stack, frame->bp - 8ULL * METHOD_SLOT, &address) ||
	    !state__read_word(&stack, slot, &bytecode))
		return;
	const struct known_method *known = jit__java_method(splice->jit, splice->sample, address);

	if (!known ||
	    (known->method.code_size && bytecode - known->method.code >= known->method.code_size)) {
		add_without_line(splice, native, NULL, false);
		return;
	}
	/* The frame's own copy is brought up to date only for a call. */
	if (!native &&
	    splice->input->regs[UNWIND_R13] - known->method.code < known->method.code_size)
		bytecode = splice->input->regs[UNWIND_R13];
	add_method(splice, native, known, bytecode - known->method.code, false);
}

void hotspot__add_frames(struct splice *splice)
{
	if (!(splice->landmarks >> LANDMARK_HOTSPOT_FIELDS & 1) || !splice->jit ||
	    !splice->sample->space)
		return;
	if (splice->tables)
		hotspot__watch(splice->jit, splice->sample, splice->tables);
	for (size_t i = splice->native_count; i--;) {
		const struct unwind_frame *frame = &splice->native[i];
		struct jit_code code = { 0 };

		if (!frame->mapped || frame->place.image ||
		    !jit__find(splice->jit, splice->sample, frame->address, &code) || !code.blob)
			continue;
		bool is_interpreter = code.frame.kind == JIT_FRAME_INTERPRETED;

		if (code.blob->method)
			add_compiled(splice, i, code.blob);
		else if (is_interpreter && !jvm_version__is_known(code.jvm_version))
			splice__use(splice, i, NATIVE_OF_UNKNOWN_RUNTIME);
		else
			splice__use(splice, i, NATIVE_MACHINERY);
		if (is_interpreter && jvm_version__is_known(code.jvm_version))
			add_interpreted(splice, i, code.jvm_version);
	}
}
