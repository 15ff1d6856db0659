#include "x86/path.h"

#define MAX_STEPS 1024
/* After this many, the path is in a loop, and some branches are taken to get out of it. */
#define STRAIGHT_STEPS 256
#define UNKNOWN_STACK 0xff

static bool is_unchanged(struct term term, uint8_t reg)
{
	return term__equals(term, (struct term){ TERM_SUM, reg, 0 });
}

/* A stack pointer that has moved by an unknown distance is still a place to push and pop. */
static void apply(struct stack_effect *effect, const struct x86_insn *insn)
{
	stack_effect__apply(effect, insn);
	if (effect->regs[X86_SP].kind == TERM_SUM)
		return;
	effect->regs[X86_SP] = (struct term){ TERM_SUM, UNKNOWN_STACK, 0 };
	for (size_t i = 0; i < effect->store_count; i++) {
		if (effect->stores[i].address.base == UNKNOWN_STACK)
			effect->stores[i].value = (struct term){ 0 };
	}
}

/* HotSpot points the frame pointer at its record in two steps. */
static bool adjusts_frame_pointer(const struct x86_insn *insn)
{
	return !insn->map && (insn->opcode == 0x81 || insn->opcode == 0x83) && !insn->in_memory &&
	       insn->rm == X86_BP;
}

/* Arbitrary, but the same in every run. */
static bool takes_branch(uint32_t route, uint32_t step)
{
	uint32_t mixed = (step + route * MAX_STEPS) * 0x9e3779b9U;

	return (route || step > STRAIGHT_STEPS) && (mixed ^ mixed >> 15) * 0x85ebca6bU >> 31;
}

static struct x86_path follow(struct cursor c, uint8_t word, bool stops_at_change, uint32_t route)
{
	struct x86_path path = { .effect = stack_effect__none(word), .end = c.at };
	struct x86_insn insn;

	for (uint32_t step = 0; step < MAX_STEPS && x86__decode(&c, word, &insn); step++) {
		bool is_direct = insn.flow == X86_JUMP || insn.flow == X86_BRANCH;
		bool is_inside = is_direct && c.at + insn.immediate < c.size;

		if (stops_at_change && !is_unchanged(path.effect.regs[X86_BP], X86_BP) &&
		    !adjusts_frame_pointer(&insn))
			break;
		if (insn.flow != X86_NEXT && insn.flow != X86_BRANCH && !is_inside) {
			path.last = insn;
			break;
		}
		if (is_inside && (insn.flow == X86_JUMP || takes_branch(route, step)))
			cursor__seek(&c, c.at + insn.immediate);
		apply(&path.effect, &insn);
		path.end = c.at;
	}
	return path;
}

struct x86_path x86_path__to_exit(struct cursor c, uint8_t word)
{
	return follow(c, word, false, 0);
}

struct x86_path x86_path__to_loaded_exit(struct cursor c, uint8_t word)
{
	struct x86_path path = { .effect = stack_effect__none(word) };

	while (x86__decode(&c, word, &path.last) && path.last.flow == X86_NEXT)
		stack_effect__apply(&path.effect, &path.last);
	if (c.overrun)
		path.last.flow = X86_NEXT;
	return path;
}

struct x86_path x86_path__to_frame_change(struct cursor c, uint8_t word, uint32_t route)
{
	return follow(c, word, true, route);
}

struct frame_rule frame_rule__plain(enum reg base, int32_t offset, bool is_saved, uint8_t word)
{
	return (struct frame_rule){
		.kind = RULE_SIMPLE,
		.cfa_reg = base,
		.word = word,
		.cfa_offset = offset,
		.saved = { is_saved ? -2 * word : 0, RULE_LOST, RULE_LOST, RULE_LOST, RULE_LOST,
			   RULE_LOST },
	};
}

static bool is_kept(const struct stack_effect *effect, struct term address)
{
	return term__equals(stack_effect__load(effect, address),
			    (struct term){ TERM_LOAD, address.base, address.offset });
}

/* The return address ends up at `slot`, but may first be moved, to make room for arguments. */
static struct frame_rule returning_through(const struct stack_effect *effect, struct term slot,
					   bool is_saved)
{
	struct term value = stack_effect__load(effect, slot);
	struct term top =
		term__plus((struct term){ TERM_SUM, value.base, value.offset }, effect->word);
	struct frame_rule rule = { .word = effect->word };

	if (value.kind == TERM_LOAD && top.kind && (top.base == X86_SP || top.base == X86_BP))
		return frame_rule__plain(reg_from_opcode(top.base), top.offset, is_saved,
					 rule.word);
	if (value.kind == TERM_SUM && !value.offset && value.base < STACK_EFFECT_REGS &&
	    !is_saved) {
		rule.kind = RULE_RETURN_IN_REGISTER;
		rule.cfa_reg = reg_from_opcode(value.base);
	}
	return rule;
}

struct frame_rule x86_path__frame_change(const struct x86_path *path)
{
	const struct stack_effect *effect = &path->effect;
	struct term sp = effect->regs[X86_SP], bp = effect->regs[X86_BP];
	struct term above = term__plus((struct term){ TERM_SUM, bp.base, bp.offset }, effect->word);

	if (bp.kind == TERM_LOAD && term__equals(sp, above))
		return returning_through(effect, sp, true);
	if (bp.kind == TERM_SUM && !is_unchanged(bp, X86_BP))
		return returning_through(effect, above, is_kept(effect, bp));
	return (struct frame_rule){ .word = effect->word };
}

struct frame_rule x86_path__exit(const struct x86_path *path)
{
	const struct stack_effect *effect = &path->effect;
	struct term sp = effect->regs[X86_SP], bp = effect->regs[X86_BP];

	return returning_through(effect, sp,
				 bp.kind == TERM_LOAD && bp.base == sp.base &&
					 (int64_t)bp.offset + effect->word == sp.offset);
}

struct frame_rule x86_path__frame_of_size(const struct x86_path *path, uint32_t size)
{
	const struct stack_effect *effect = &path->effect;
	struct term slot = term__plus(effect->regs[X86_SP], (int64_t)size - effect->word);

	return returning_through(effect, slot, is_kept(effect, term__plus(slot, -effect->word)));
}
