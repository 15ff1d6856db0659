/*
 * A function knows where its return address is: its `ret` uses it. So the code is followed from
 * the sampled address, along any path, until it returns or makes a tail call. The effect on the
 * stack of the instructions between is the unwind rule. This needs no symbol and no knowledge of
 * where the function starts, and it is as exact in a prologue as in the body.
 *
 * The danger is a path that the processor never takes: past a call that does not return, and on
 * into the next function. That function would seem to return from the very stack depth at which
 * the call was made, so such a path is dropped, unless the callee is seen to return.
 */
#include "unwind/inferred_row.h"

#include "base/u64map.h"
#include "x86/stack_effect.h"

#define MAX_STEPS 4096
#define TAIL_CALL_STEPS 512 /* running an FDE may cost far more than one instruction */
#define MAX_PENDING 32
#define MAX_CALLEE_STEPS 128
#define DIRECT_CALL_SIZE 5

struct path {
	uint64_t vaddr;
	struct stack_effect effect;
	struct term call_sp; /* the stack pointer at the call with the least on the stack */
	bool released; /* the latest change of the stack pointer was upward */
};

struct search {
	struct code_source *code;
	uint64_t goal; /* where to stop, or 0 to stop at a return */
	bool arrived;
	struct u64map seen;
	struct path pending[MAX_PENDING];
	size_t pending_count;
	size_t steps;
};

static struct cfi_row plain_row(uint8_t base, int64_t offset, uint8_t word)
{
	return (struct cfi_row){
		.cfa = { .how = CFI_REGISTER, .reg = reg_from_opcode(base), .offset = offset },
		.regs[REG_NUM_IP] = { .how = CFI_AT_OFFSET, .offset = -word },
	};
}

/* Makes the row for a path whose stack pointer is now at the return address. */
static bool finish(const struct path *path, bool after_call, struct cfi_row *row)
{
	const struct stack_effect *effect = &path->effect;
	struct term sp = effect->regs[X86_SP], cfa = term__plus(sp, effect->word);

	if (cfa.kind != TERM_SUM || term__equals(sp, path->call_sp) ||
	    sp.base >= STACK_EFFECT_REGS ||
	    (sp.base == X86_SP ? sp.offset < 0 : after_call && sp.base != X86_BP) ||
	    !term__equals(stack_effect__load(effect, sp),
			  (struct term){ TERM_LOAD, sp.base, sp.offset }))
		return false;
	*row = plain_row(cfa.base, cfa.offset, effect->word);
	for (size_t i = 0; i < ARRAY_SIZE(effect->regs); i++) {
		struct cfi_value *rule = &row->regs[reg_from_opcode(i)];
		struct term value = effect->regs[i];

		if (i == X86_SP || term__equals(value, (struct term){ TERM_SUM, i, 0 }))
			continue;
		rule->offset = (int64_t)value.offset - cfa.offset;
		rule->how = value.kind == TERM_LOAD && value.base == cfa.base ? CFI_AT_OFFSET
									      : CFI_UNDEFINED;
	}
	return true;
}

static bool is_tail_call(struct search *s, uint64_t vaddr)
{
	s->steps += TAIL_CALL_STEPS;
	return s->code->is_function_entry(s->code, vaddr);
}

/* 32-bit code learns its own address with a call, even without a frame, and then adds to it. */
static bool follows_pc_thunk(const struct search *s, uint64_t vaddr)
{
	struct cursor c = s->code->at(s->code, vaddr);
	struct x86_insn insn;

	return s->code->word == 4 && x86__decode(&c, 4, &insn) && !insn.map &&
	       (insn.opcode == 0x05 ||
		(insn.opcode == 0x81 && !insn.in_memory && !insn.reg && insn.rm != X86_SP));
}

/* Whether the call that ends at `vaddr` is sure to come back: its callee runs straight to a ret. */
static bool call_returns(const struct search *s, uint64_t vaddr)
{
	struct cursor c = s->code->at(s->code, vaddr - DIRECT_CALL_SIZE);
	struct x86_insn insn;

	if (follows_pc_thunk(s, vaddr))
		return true;
	if (cursor__u8(&c) != 0xe8)
		return false;
	c = s->code->at(s->code, vaddr + (int32_t)cursor__u32(&c));
	for (size_t i = 0; i < MAX_CALLEE_STEPS && x86__decode(&c, s->code->word, &insn); i++) {
		if (insn.flow != X86_NEXT && insn.flow != X86_BRANCH)
			return insn.flow == X86_RETURN;
	}
	return false;
}

/* A PLT's header pushes a word from the GOT, on top of the stub's, and jumps to the resolver. */
static bool ends_plt_header(const struct cursor *c, size_t jump_at)
{
	const uint8_t *push = jump_at >= 6 ? c->bytes + jump_at - 6 : NULL;

	return push && push[0] == 0xff && (push[1] == 0x35 || push[1] == 0xb3);
}

static bool jumps_through_got(const struct x86_insn *insn, uint8_t word)
{
	const uint8_t got_base = 3; /* %ebx */

	return insn->in_memory && !insn->indexed &&
	       (insn->rm >= X86_NO_BASE || (word == 4 && insn->rm == got_base));
}

static void apply(struct path *path, const struct x86_insn *insn)
{
	struct term before = path->effect.regs[X86_SP];

	stack_effect__apply(&path->effect, insn);
	struct term after = path->effect.regs[X86_SP];

	if (!term__equals(before, after))
		path->released = before.kind == TERM_SUM &&
				 (before.base != after.base || after.offset > before.offset);
}

/* The function that a path has strayed into may make calls of its own, further down. */
static void note_call(struct path *path)
{
	struct term sp = path->effect.regs[X86_SP], known = path->call_sp;

	if (known.kind != TERM_SUM || known.base != sp.base || known.offset < sp.offset)
		path->call_sp = sp;
}

static void postpone(struct search *s, const struct path *path, uint64_t vaddr)
{
	if (s->pending_count == MAX_PENDING || u64map__get(&s->seen, vaddr))
		return;
	s->pending[s->pending_count] = *path;
	s->pending[s->pending_count++].vaddr = vaddr;
}

/* True if the path ends at the goal, or with the stack pointer at the likely return address. */
static bool follow(struct search *s, struct path *path)
{
	struct term *sp = &path->effect.regs[X86_SP];
	uint8_t word = s->code->word;
	struct x86_insn insn;

	for (bool jumped = s->steps; s->steps < MAX_STEPS; jumped = insn.flow == X86_JUMP) {
		struct cursor c = s->code->at(s->code, path->vaddr);

		s->steps++;
		s->arrived = s->goal && path->vaddr == s->goal;
		if (s->arrived)
			return true;
		if (!c.size)
			return jumped && !s->code->only_returns && is_tail_call(s, path->vaddr);
		if (u64map__get(&s->seen, path->vaddr) || !x86__decode(&c, word, &insn))
			return false;
		u64map__set(&s->seen, path->vaddr, 1);
		path->vaddr += insn.size;
		switch (insn.flow) {
		case X86_NEXT:
			apply(path, &insn);
			break;
		case X86_CALL:
			if (insn.opcode == 0xe8 && !insn.immediate) /* pushes its own address */
				*sp = term__plus(*sp, -word);
			else if (!call_returns(s, path->vaddr))
				note_call(path);
			path->released = false;
			break;
		case X86_BRANCH:
			postpone(s, path, path->vaddr + insn.immediate);
			break;
		case X86_JUMP:
			path->vaddr += insn.immediate;
			break;
		case X86_JUMP_INDIRECT:
			if (s->code->only_returns)
				return false;
			if (!jumps_through_got(&insn, word))
				return path->released; /* or else it may be a switch */
			if (ends_plt_header(&c, c.at - insn.size))
				*sp = term__plus(*sp, 2 * word);
			return true;
		default:
			return insn.flow == X86_RETURN;
		}
	}
	return false;
}

bool infer_row(struct code_source *code, uint64_t vaddr, bool after_call, struct cfi_row *row)
{
	struct search s = { .code = code };
	struct path path = { .effect = stack_effect__none(code->word) };
	bool found = false;

	if (after_call && !call_returns(&s, vaddr))
		path.call_sp = path.effect.regs[X86_SP];
	postpone(&s, &path, vaddr);
	while (!found && s.pending_count) {
		path = s.pending[--s.pending_count];
		found = follow(&s, &path) && finish(&path, after_call, row);
	}
	u64map__clear(&s.seen);
	return found;
}

static bool is_on_entry_stack(struct term term)
{
	return term.kind == TERM_SUM && term.base == X86_SP && term.offset <= 0;
}

/* Makes the row for a path that began at the function's entry. */
static bool finish_from_entry(const struct stack_effect *effect, struct cfi_row *row)
{
	struct term bp = effect->regs[X86_BP];
	/* A loop of pushes is followed only once, so a frame pointer is the surer guide. */
	bool has_frame =
		is_on_entry_stack(bp) &&
		term__equals(stack_effect__load(effect, bp), (struct term){ TERM_SUM, X86_BP, 0 });
	bool by_sp = !has_frame && is_on_entry_stack(effect->regs[X86_SP]);
	struct term base = effect->regs[by_sp ? X86_SP : X86_BP];

	if (!is_on_entry_stack(base))
		return false;
	*row = plain_row(by_sp ? X86_SP : X86_BP, (int64_t)effect->word - base.offset,
			 effect->word);
	for (size_t i = effect->store_count; i--;) { /* the first save of a register counts */
		struct term slot = effect->stores[i].address, value = effect->stores[i].value;

		if (value.kind != TERM_SUM || value.offset || value.base == X86_SP ||
		    value.base >= STACK_EFFECT_REGS)
			continue;
		row->regs[reg_from_opcode(value.base)] = (struct cfi_value){
			.how = is_on_entry_stack(slot) ? CFI_AT_OFFSET : CFI_UNDEFINED,
			.offset = (int64_t)slot.offset - effect->word,
		};
	}
	return true;
}

bool infer_row_from_entry(struct code_source *code, uint64_t entry_vaddr, uint64_t vaddr,
			  struct cfi_row *row)
{
	struct search s = { .code = code, .goal = vaddr };
	struct path path = { .effect = stack_effect__none(code->word) };
	bool found = false;

	postpone(&s, &path, entry_vaddr);
	while (!found && s.pending_count) {
		path = s.pending[--s.pending_count];
		found = follow(&s, &path) && s.arrived && finish_from_entry(&path.effect, row);
	}
	u64map__clear(&s.seen);
	return found;
}
