/* What the code in a process's memory tells about frames for which no file has a rule. */
#include "unwind/inferred_row.h"
#include "unwind/walk.h"

/* Keeps a page's hash apart from every image's serial. */
#define FROM_MEMORY (1ULL << 63)
#define FUNCTION_ALIGNMENT 16ULL
#define MAX_FUNCTION_SIZE (8 * KIB)

struct cursor walk__read_code(struct walk *walk, uint64_t address, bool is_fresh, uint64_t *hash)
{
	struct unwind_space *space = walk->space;
	struct code_place place;

	if (!space->read_code || !space->find(space, address, &place))
		return (struct cursor){ 0 };
	return space->read_code(space, address, is_fresh, hash ?: &(uint64_t){ 0 });
}

enum answer walk__follows_call(struct walk *walk, uint64_t address)
{
	for (int is_fresh = 0; is_fresh < 2; is_fresh++) {
		struct cursor c = walk__read_code(walk, address - 1, is_fresh, NULL);

		if (!c.size)
			return ANSWER_UNKNOWN;
		if (x86__ends_with_call(c.bytes, c.at + 1, walk->state.word))
			return ANSWER_YES;
	}
	return ANSWER_NO;
}

struct memory_source {
	struct code_source source;
	struct walk *walk;
	uint64_t end; /* 0, or where paths are given up */
};

/* Code that has rules is left to those, and zeros are where nothing has been written yet. */
static struct cursor code_at(struct code_source *source, uint64_t address)
{
	struct memory_source *memory = container_of(source, struct memory_source, source);
	struct unwind_space *space = memory->walk->space;
	struct code_place place;

	if ((memory->end && address > memory->end) || !space->find(space, address, &place) ||
	    (place.image && image__has_fde(place.image, place.file_off)))
		return (struct cursor){ 0 };
	struct cursor c = walk__read_code(memory->walk, address, true, NULL);

	return cursor__left(&c) >= 2 && !c.bytes[c.at] && !c.bytes[c.at + 1] ? (struct cursor){ 0 }
									     : c;
}

static bool is_function_entry(struct code_source *source, uint64_t address)
{
	struct walk *walk = container_of(source, struct memory_source, source)->walk;
	struct code_place place;

	if (!walk->space->find(walk->space, address, &place))
		return false;
	struct frame_rule rule = walk__rule_at(walk, &place, false);

	return rule.kind == RULE_SIMPLE && rule.cfa_reg == REG_NUM_SP &&
	       rule.cfa_offset == rule.word;
}

/*
 * For a function whose way out cannot be followed: the nearest prologue, if it leads here. Only
 * where functions are padded with int3, so that no path strays from one into the next.
 */
static bool row_from_prologue(struct code_source *source, uint64_t address, struct cfi_row *row)
{
	static const uint8_t prologue[] = { 0x55, 0x48, 0x89, 0xe5 };

	for (uint64_t at = (address - 1) & -FUNCTION_ALIGNMENT; address - at < MAX_FUNCTION_SIZE;
	     at -= FUNCTION_ALIGNMENT) {
		struct cursor c = code_at(source, at);

		if (cursor__left(&c) >= sizeof(prologue) &&
		    !memcmp(c.bytes + c.at, prologue, sizeof(prologue)))
			return memmem(c.bytes, c.size, "\xcc\xcc\xcc\x55", 4) &&
			       infer_row_from_entry(source, at, address, row) &&
			       row->cfa.reg == REG_NUM_BP && row->cfa.offset == 16;
	}
	return false;
}

/* A jump that looks like a tail call may only lead to more of the same frame, so returns go first.
 */
static struct frame_rule infer_rule(struct walk *walk)
{
	const struct state *state = &walk->state;
	struct memory_source memory = { { code_at, is_function_entry, state->word, true }, walk };
	struct cfi_row row;

	for (int round = 0; round < 2; round++, memory.source.only_returns = false) {
		if (infer_row(&memory.source, state->regs[UNWIND_IP], state->in_call, &row))
			return rules__from_inferred(&row, state->word);
	}
	memory.end = state->regs[UNWIND_IP];
	memory.source.only_returns = true;
	if (state->in_call && state->word == 8 &&
	    row_from_prologue(&memory.source, state->regs[UNWIND_IP], &row))
		return rules__from_inferred(&row, state->word);
	return (struct frame_rule){ 0 };
}

/* Whether the copy of a page has what the sample saw of it, or the call that it is in. */
static bool is_current(struct walk *walk, struct cursor c)
{
	const struct unwind_input *input = walk->state.input;

	if (walk->state.in_call)
		return x86__ends_with_call(c.bytes, c.at + 1, walk->state.word);
	return !walk__has_code(walk) ||
	       !memcmp(c.bytes + c.at, input->code, min_u64(input->code_size, cursor__left(&c)));
}

static struct frame_rule known_rule(struct walk *walk)
{
	const struct state *state = &walk->state;
	uint64_t address = state->regs[UNWIND_IP] - state->in_call, hash;
	struct cursor c = walk__read_code(walk, address, false, &hash);

	if (c.size && !is_current(walk, c))
		c = walk__read_code(walk, address, true, &hash);
	if (!c.size || !is_current(walk, c) || !walk->space->rules)
		return (struct frame_rule){ 0 };
	struct cached_rule *slot =
		rule_cache__slot(walk->space->rules, hash | FROM_MEMORY, address, state->in_call);

	if (slot->key)
		return slot->rule;
	struct frame_rule rule = infer_rule(walk);

	walk->cost += RULE_INFERENCE_COST;
	*slot = (struct cached_rule){ hash | FROM_MEMORY, rule_cache__key(address, state->in_call),
				      rule };
	return rule;
}

bool walk__try_step(struct walk *walk, const struct frame_rule *rule)
{
	struct state caller = walk->state;

	if (rule->kind != RULE_SIMPLE || !state__step_simple(&caller, rule) ||
	    !walk__is_code(walk, caller.regs[UNWIND_IP]) ||
	    walk__follows_call(walk, caller.regs[UNWIND_IP]) == ANSWER_NO)
		return false;
	walk->state = caller;
	return true;
}

bool walk__try_instructions(struct walk *walk)
{
	struct frame_rule rule = known_rule(walk);

	return walk__try_step(walk, &rule);
}
