/*
 * V8's built-in functions lie together, without FDEs. They are its own compiler's work, and their
 * callees pop arguments, so only the frame pointer can be followed through them.
 */
#include "object/image_parts.h"
#include "runtime/v8/v8.h"
#include "unwind/walk.h"

#define MIN_BUILTINS_SIZE (256 * KIB)
#define ROUTES 16
#define LOAD_SIZE 10
#define BASELINE_HEAD_SIZE (5 + LOAD_SIZE)

static struct frame_rule builtin_rule(struct cursor code, bool in_call, uint8_t word)
{
	struct frame_rule framed = frame_rule__plain(REG_NUM_BP, 2 * word, true, word);
	struct frame_rule rule = { .word = word };

	if (in_call)
		return framed;
	for (uint32_t route = 0; route < ROUTES && !rule.kind; route++) {
		struct x86_path path = x86_path__to_frame_change(code, word, route);

		rule = x86_path__frame_change(&path);
		if (!rule.kind && path.last.flow == X86_CALL)
			rule = framed;
		else if (!rule.kind &&
			 (path.last.flow == X86_RETURN || x86_path__may_be_tail_call(&path)))
			rule = x86_path__exit(&path);
	}
	rule.cost = RULE_INFERENCE_COST;
	rule.flags = rule.kind ? 0 : RULE_BARE;
	return rule;
}

static bool is_v8(const struct image *image)
{
	return image__has_landmark(image, LANDMARK_V8);
}

static bool bare_rule(const struct rule_query *query, struct frame_rule *out)
{
	struct cursor code = bare_code__at(&query->image->bare_code, query->vaddr);

	if (!is_v8(query->image) || code.size < MIN_BUILTINS_SIZE)
		return false;
	*out = builtin_rule(code, query->in_call, out->word);
	return true;
}

/* Baseline code loads its bytecode's address into %r12, and calls a built-in to make its frame. */
static bool is_before_baseline_prologue(struct walk *walk, const struct x86_path *path)
{
	static const uint8_t load[] = { 0x49, 0xbc };
	struct cursor code = walk__next_bytes(walk, SIZE_MAX);

	if (path->last.flow != X86_CALL || path->end > BASELINE_HEAD_SIZE ||
	    !walk__holds_code_address(walk, walk->state.regs[UNWIND_SP]))
		return false;
	if (!path->end)
		code = walk__read_code(walk, walk->state.regs[UNWIND_IP], false, NULL);
	walk->doubted |= !code.size;
	code.at += path->end;
	return code.at >= LOAD_SIZE &&
	       !memcmp(code.bytes + code.at - LOAD_SIZE, load, sizeof(load));
}

static bool step_innermost(struct walk *walk)
{
	const struct x86_path *path = walk__path_ahead(walk);
	struct frame_rule rule = walk__rule_ahead(walk);

	if (rule.kind)
		return walk__step_by(walk, rule);
	if (is_before_baseline_prologue(walk, path))
		return walk__step_by(walk, frame_rule__plain(REG_NUM_SP, 8, false, 8));
	/* A stub that only picks the callee has no frame. */
	rule = x86_path__may_be_tail_call(path) ? x86_path__exit(path) : rule;
	if (walk__try_step(walk, &rule))
		return true;
	if (path->last.flow != X86_CALL &&
	    walk__holds_code_address(walk, walk->state.regs[UNWIND_SP]))
		return walk__step_unproven(walk);
	walk->doubted_unless_framed = true;
	return walk__step_established(walk);
}

/* All that V8 compiles has a frame pointer when it calls. The next file shows whose code it was. */
static enum help step_jit(struct walk *walk)
{
	if (walk->state.word != 8 || !walk__has_met(walk, LANDMARK_V8))
		return HELP_NONE;
	if (walk__has_code(walk))
		return help__from_step(step_innermost(walk));
	if (!walk->state.in_call)
		return HELP_NONE;
	walk->doubted_unless_framed = true;
	return help__from_step(walk__step_established(walk));
}

const struct unwind_helper v8_unwind_helper = { .bare_rule = bare_rule,
						.step_jit = step_jit,
						.keeps_frame_pointers = is_v8 };
