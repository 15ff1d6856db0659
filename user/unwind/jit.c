/*
 * Frames of code that a runtime made. The runtime's helper knows best. For the innermost frame the
 * sample has the next few instructions, which may show a prologue or an epilogue.
 */
#include "unwind/walk.h"

#define NEARBY_WORDS 128

const struct x86_path *walk__path_ahead(struct walk *walk)
{
	if (!walk->has_path)
		walk->path = x86_path__to_frame_change(walk__next_bytes(walk, SIZE_MAX),
						       walk->state.word, 0);
	walk->has_path = true;
	return &walk->path;
}

struct frame_rule walk__rule_ahead(struct walk *walk)
{
	const struct x86_path *path = walk__path_ahead(walk);
	struct frame_rule rule = x86_path__frame_change(path);

	return !rule.kind && path->last.flow == X86_RETURN ? x86_path__exit(path) : rule;
}

bool walk__step_by(struct walk *walk, struct frame_rule rule)
{
	if (rule.kind == RULE_RETURN_IN_REGISTER)
		return state__step_in_place(&walk->state, rule.cfa_reg);
	return state__step_simple(&walk->state, &rule);
}

bool walk__evaluate(struct walk *walk, struct term term, uint64_t *value)
{
	struct state *state = &walk->state;

	if (!term.kind || term.base >= STACK_EFFECT_REGS ||
	    !state__reg(state, reg_from_opcode(term.base), value))
		return false;
	*value += term.offset;
	return term.kind == TERM_SUM || state__read_word(state, *value, value);
}

bool walk__try_path_out(struct walk *walk, bool may_load_sp)
{
	struct state *state = &walk->state;
	struct x86_path path =
		x86_path__to_loaded_exit(walk__next_bytes(walk, SIZE_MAX), state->word);
	const struct term *regs = path.effect.regs;
	uint64_t ip, sp, bp, popped;

	if (path.last.flow != X86_JUMP_INDIRECT || path.last.in_memory ||
	    !walk__evaluate(walk, regs[path.last.rm], &ip) ||
	    !walk__evaluate(walk, regs[X86_SP], &sp) || !walk__evaluate(walk, regs[X86_BP], &bp) ||
	    sp < state->regs[UNWIND_SP] || !walk__is_code(walk, ip))
		return false;
	if (may_load_sp ? regs[X86_SP].base == X86_SP && walk__follows_call(walk, ip) != ANSWER_YES
			: regs[X86_SP].base != X86_SP ||
				  !state__read_word(state, sp - state->word, &popped) ||
				  popped != ip || walk__follows_call(walk, ip) != ANSWER_YES)
		return false;
	state->regs[UNWIND_IP] = ip;
	state->regs[UNWIND_SP] = sp;
	state->regs[UNWIND_BP] = bp;
	state->known = 1U << UNWIND_IP | 1U << UNWIND_SP | 1U << UNWIND_BP;
	state->in_call = true;
	return true;
}

bool walk__has_met(struct walk *walk, enum landmark landmark)
{
	const struct state *state = &walk->state;

	/* A process that was found running may never have been sampled outside its JIT code. */
	for (uint64_t i = 0; !(walk->space->landmarks & LANDMARKS_OF_RUNTIMES) &&
			     !walk->has_searched && i < NEARBY_WORDS;
	     i++)
		walk__holds_code_address(walk, state->regs[UNWIND_SP] + i * state->word);
	walk->has_searched = true;
	return walk->space->landmarks >> landmark & 1;
}

bool walk__step_jit(struct walk *walk)
{
	const struct unwind_helpers *helpers = &walk->space->helpers;

	for (size_t i = 0; i < helpers->count; i++) {
		enum help help =
			helpers->items[i]->step_jit ? helpers->items[i]->step_jit(walk) : HELP_NONE;

		if (help != HELP_NONE)
			return help == HELP_STEPPED;
	}
	struct frame_rule rule =
		walk__has_code(walk) ? walk__rule_ahead(walk) : (struct frame_rule){ 0 };

	if (rule.kind == RULE_RETURN_IN_REGISTER)
		return walk__step_by(walk, rule);
	return walk__try_step(walk, &rule) || walk__step_unproven(walk);
}
