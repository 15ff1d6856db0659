/*
 * Unwind rules for Go. The table of depths describes nearly every function. The exceptions are the
 * runtime's few that move between a goroutine's stack and the scheduler's: for those, the code
 * tells on which side of the move an instruction lies, and the name tells where the other stack is.
 */
#include "object/image_parts.h"
#include "runtime/go/go.h"
#include "unwind/walk.h"

#define PROLOGUE_SIZE 16
#define EPILOGUE_SIZE 7

/* A RULE_RUNTIME is simple, once the stack pointer is moved to the stack that Go came from. */
enum destination {
	TO_GOROUTINE,
	TO_SCHEDULER,
	TO_FRAME_POINTER,
};

/* The indexes of a walk's saved stack pointers. */
enum {
	GO_GOROUTINE_SP,
	GO_SCHEDULER_SP
};

struct go_position {
	const char *name;
	struct cursor code; /* the whole function; empty if it was not kept */
	uint32_t next; /* the instruction that runs next, from the function's start */
	int64_t depth;
	uint8_t word;
};

static bool is_runtime(const char *name, const char *function)
{
	return !strncmp(name, "runtime.", 8) && !strcmp(name + 8, function);
}

static bool has_moved_by(const struct stack_effect *effect, int64_t distance)
{
	return term__equals(effect->regs[X86_SP], (struct term){ TERM_SUM, X86_SP, distance });
}

/* Reads the code in order, up to the place. `returned` tells that it lies past the main path. */
static bool is_before_switch(const struct go_position *position, bool *returned)
{
	struct stack_effect effect = stack_effect__none(position->word);
	struct cursor c = position->code;
	struct x86_insn insn;

	*returned = false;
	while (c.at < position->next && x86__decode(&c, position->word, &insn)) {
		stack_effect__apply(&effect, &insn);
		*returned |= insn.flow == X86_RETURN;
	}
	return c.at == position->next && has_moved_by(&effect, -position->depth);
}

/* Whether the code runs straight to a return or a tail call, on the stack that it is on. */
static bool is_after_switch(const struct go_position *position)
{
	struct stack_effect effect = stack_effect__none(position->word);
	struct cursor c = position->code;
	struct x86_insn insn;

	cursor__seek(&c, position->next);
	while (x86__decode(&c, position->word, &insn)) {
		if (insn.flow == X86_RETURN || insn.flow == X86_JUMP_INDIRECT)
			return has_moved_by(&effect, position->depth);
		if (insn.flow != X86_NEXT && insn.flow != X86_BRANCH)
			break;
		stack_effect__apply(&effect, &insn);
	}
	return false;
}

static enum rule_kind switch_to(enum destination destination, struct frame_rule *rule)
{
	rule->variant = destination;
	return RULE_RUNTIME;
}

static enum rule_kind classify_switch(const struct go_position *position, bool in_call,
				      struct frame_rule *rule)
{
	const char *name = position->name;
	bool returned;

	/* Parent and child share the first instructions after the system call. */
	if (is_runtime(name, "clone"))
		return in_call ? RULE_OUTERMOST : RULE_UNKNOWABLE;
	if (is_before_switch(position, &returned))
		return RULE_SIMPLE;
	/* These start the scheduler's stack afresh, and never return. */
	if (is_runtime(name, "mcall") || is_runtime(name, "morestack"))
		return RULE_OUTERMOST;
	if (is_runtime(name, "gogo") || !strcmp(name, "gogo"))
		return RULE_UNKNOWABLE;
	if (is_after_switch(position))
		return RULE_SIMPLE;
	if (is_runtime(name, "cgocallback"))
		return switch_to(TO_SCHEDULER, rule);
	if (!returned && (is_runtime(name, "systemstack") || is_runtime(name, "asmcgocall")))
		return switch_to(TO_GOROUTINE, rule);
	return position->depth > 0 && position->word == 8 ? switch_to(TO_FRAME_POINTER, rule)
							  : RULE_UNKNOWABLE;
}

/* A handler returns to the trampoline's first byte, so `vaddr` is the next instruction. */
static bool is_sigreturn(const struct go_table *table, uint64_t vaddr)
{
	const struct go_function *function = go_table__find(table, vaddr);
	const char *name = function ? go_table__name(table, function) : "";

	return is_runtime(name, "sigreturn") || is_runtime(name, "sigreturn__sigaction");
}

/* A program, unlike a library, begins in a few stubs that only jump to the runtime's entry. */
static bool is_entry(const struct go_function *function, const char *name)
{
	if (function->flags & GO_TOP_FRAME)
		return !is_runtime(name, "sigtramp");
	return !strncmp(name, "_rt0_", 5) && !strstr(name, "_lib");
}

static void describe_frame(struct frame_rule *rule, int64_t depth, bool in_call)
{
	rule->cfa_reg = REG_NUM_SP;
	rule->cfa_offset = (int32_t)depth + rule->word;
	for (size_t i = 0; i < RULE_SAVED_COUNT; i++)
		rule->saved[i] = RULE_LOST;
	/* A function with a frame saves the frame pointer at its top, before it calls. */
	if (rule->word == 8 && (in_call || !depth))
		rule->saved[0] = depth ? -16 : 0;
}

/* The frame pointer is set up within a few instructions of the frame, and put back likewise. */
static bool is_in_body(const struct go_table *table, const struct go_function *function,
		       uint32_t into, uint32_t *cost)
{
	int64_t depth = go_table__depth(table, function, into, cost);

	return into >= PROLOGUE_SIZE &&
	       go_table__depth(table, function, into - PROLOGUE_SIZE, cost) == depth &&
	       go_table__depth(table, function, min_u64(into + EPILOGUE_SIZE, function->size - 1),
			       cost) == depth;
}

static bool table_rule(const struct rule_query *query, struct frame_rule *rule)
{
	const struct go_table *table = &query->image->go_table;
	uint64_t vaddr = query->vaddr;
	bool in_call = query->in_call;
	const struct go_function *function = go_table__find(table, vaddr);

	if (is_sigreturn(table, vaddr + in_call)) {
		rule->kind = RULE_SIGRETURN;
		rule->cfa_offset = table->word == 8 ? 40 : 160;
		return true;
	}
	if (!function)
		return false;
	uint32_t into = vaddr - table->text_vaddr - function->start;
	struct go_position position = {
		.name = go_table__name(table, function),
		.code = cursor__over(table->bytes.items + function->code_at,
				     function->code_at ? function->size : 0),
		.next = into + in_call,
		.depth = go_table__depth(table, function, into, &rule->cost),
		.word = table->word,
	};

	if (is_entry(function, position.name))
		rule->kind = RULE_OUTERMOST;
	else if (position.depth < 0 || position.depth > INT32_MAX / 2)
		rule->kind = RULE_UNKNOWABLE;
	else if (function->flags & GO_WRITES_SP)
		rule->kind = classify_switch(&position, in_call, rule);
	else
		rule->kind = RULE_SIMPLE;
	rule->cost += position.code.size;
	if (rule->kind == RULE_OUTERMOST || rule->kind == RULE_UNKNOWABLE)
		return true;
	describe_frame(rule, rule->variant == TO_FRAME_POINTER ? 8 : position.depth, in_call);
	if (is_runtime(position.name, "asyncPreempt") || is_runtime(position.name, "sigpanic0"))
		rule->flags = RULE_INJECTED;
	if (position.depth && (in_call || is_in_body(table, function, into, &rule->cost)))
		rule->flags |= RULE_FRAMED;
	return true;
}

/* Before 1.18 the table is not read, so entries are known by name. A clone calls only in the child.
 */
static bool entry_rule(const struct rule_query *query, struct frame_rule *rule)
{
	static const char *const entries[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
					       "runtime.clone" };
	struct image_symbol symbol;

	if (!image__find_symbol(query->image, query->file_off, &symbol))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(entries) - !query->in_call; i++) {
		size_t length = strlen(entries[i]);

		if (!strncmp(symbol.name, entries[i], length) &&
		    (!symbol.name[length] || !strcmp(symbol.name + length, ".abi0"))) {
			rule->kind = RULE_OUTERMOST;
			return true;
		}
	}
	return false;
}

static bool step_from(struct state *state, uint64_t sp, const struct frame_rule *rule)
{
	state->regs[UNWIND_SP] = sp;
	return sp ? state__step_simple(state, rule) : state__fail(state, STACK_NO_UNWIND_INFO);
}

/* Go's call into C left the goroutine's stack where C's call back into Go took it up again. */
static bool step_to_scheduler(struct walk *walk, const struct frame_rule *rule)
{
	struct state *state = &walk->state;
	uint64_t sp = walk->saved_sps[GO_SCHEDULER_SP];

	walk->saved_sps[GO_GOROUTINE_SP] = state->regs[UNWIND_SP] + rule->cfa_offset;
	if (sp && !state__read_word(state, sp, &walk->saved_sps[GO_SCHEDULER_SP]))
		return false;
	return step_from(state, sp, rule);
}

static void read_saved_sps(struct walk *walk)
{
	struct cursor section = sections__find(walk->state.input->sections, SECTION_GO);

	walk->saved_sps[GO_GOROUTINE_SP] = cursor__u64(&section);
	walk->saved_sps[GO_SCHEDULER_SP] = cursor__u64(&section);
	walk->has_saved_sps = true;
}

static bool step_to_other_stack(struct walk *walk, const struct frame_rule *rule)
{
	if (!walk->has_saved_sps)
		read_saved_sps(walk);
	uint64_t sp = walk->saved_sps[GO_GOROUTINE_SP];

	if (rule->variant == TO_SCHEDULER)
		return step_to_scheduler(walk, rule);
	if (rule->variant == TO_GOROUTINE)
		walk->saved_sps[GO_GOROUTINE_SP] = 0;
	else if (!state__reg(&walk->state, UNWIND_BP, &sp))
		return false;
	return step_from(&walk->state, sp, rule);
}

const struct unwind_helper go_unwind_helper = {
	.rule = table_rule,
	.bare_rule = entry_rule,
	.step_by_rule = step_to_other_stack,
};
