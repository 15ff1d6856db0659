/*
 * A large recording has too many addresses for the processor's caches, so time goes by the number
 * of tables that a frame is looked up in. Here that is one: from the callers' stack and a place in
 * a file, which is the same in every process, straight to the longer stack.
 */
#include "perfdata/chains.h"

#include "base/hash.h"
#include "object/binary.h"

#define OFFSET_BITS 40
#define KEY_ANONYMOUS (1ULL << 63)
#define KEY_LEAF (1ULL << 62)

struct chain_step {
	uint64_t key; /* 0 if the slot is free */
	uint32_t callers;
	uint32_t stack : 31;
	uint32_t is_whole : 1;
};

static struct chain_step *slot_for(const struct chains *chains, uint64_t key, uint32_t callers)
{
	size_t mask = chains->capacity - 1, at = hash_u64(key ^ (uint64_t)callers << 29) & mask;

	while (chains->steps[at].key &&
	       (chains->steps[at].key != key || chains->steps[at].callers != callers))
		at = (at + 1) & mask;
	return &chains->steps[at];
}

static void grow(struct chains *chains)
{
	AUTO(free) struct chain_step *old = chains->steps;
	size_t old_capacity = chains->capacity;

	chains->capacity = max_u64(1024, 2 * old_capacity);
	chains->steps = xcalloc(chains->capacity, sizeof(*chains->steps));
	for (size_t i = 0; i < old_capacity; i++) {
		if (old[i].key)
			*slot_for(chains, old[i].key, old[i].callers) = old[i];
	}
}

/* 0 for what does not fit. */
static uint64_t key_of(const struct mapping *mapping, uint64_t address)
{
	const struct binary *binary = mapping->file->binary;
	uint64_t offset = mapping__file_offset(mapping, address);

	if (!binary || mapping->file->is_memory)
		return !binary && mapping->file->path[0] == '/' && address < KEY_LEAF
			       ? KEY_ANONYMOUS | address
			       : 0;
	if (offset >> OFFSET_BITS || binary->serial >= KEY_LEAF >> OFFSET_BITS)
		return 0;
	return binary->serial << OFFSET_BITS | offset;
}

/* The kernel's walk skips the caller of any function that has not set up its frame pointer. */
static bool has_frame_pointer(struct chains *chains, const struct mapping *mapping,
			      uint64_t address, bool in_call)
{
	struct frame_rule rule = worker__rule(chains->worker, mapping, address, in_call);

	return rule.kind == RULE_SIMPLE &&
	       (rule.flags & RULE_FRAMED ||
		(rule.cfa_reg == REG_NUM_BP && rule.cfa_offset == 2 * rule.word));
}

/* A stack is whole if it begins at an entry, and no step since can have skipped a caller. */
static struct chain_step step_into(struct chains *chains, struct chain_step from,
				   const struct mapping *mapping, uint64_t address, bool is_leaf)
{
	uint64_t key = key_of(mapping, address);
	struct chain_step spare = { 0 }, *step = &spare;

	if (3 * chains->count >= 2 * chains->capacity)
		grow(chains);
	if (key) {
		key |= is_leaf ? KEY_LEAF : 0;
		step = slot_for(chains, key, from.stack);
	}
	if (step->key)
		return *step;
	uint32_t frame =
		user_symbolizer__frame(worker__symbolizer(chains->worker), mapping, address);
	bool is_whole =
		from.stack
			? from.is_whole && (chains->is_unwound ||
					    has_frame_pointer(chains, mapping, address, !is_leaf))
			: !is_leaf && worker__rule(chains->worker, mapping, address, true).kind ==
					      RULE_OUTERMOST;

	chains->count += key != 0;
	*step = (struct chain_step){ key, from.stack,
				     catalog__add_stack(chains->catalog, from.stack, frame),
				     is_whole };
	return *step;
}

/* In code without frame pointers the kernel's walk runs on into data: that tail is dropped. */
uint32_t chains__stack(struct chains *chains, const struct sampled_thread *thread,
		       const uint64_t *addresses, size_t count, bool exact, enum stack_end *end)
{
	const struct mapping *mapping = NULL;
	struct chain_step step = { 0 };

	*end = STACK_NO_UNWIND_INFO;
	while (count--) {
		uint64_t address = addresses[count] - (count && !exact);

		if (!mapping || address < mapping->start || address >= mapping->end)
			mapping = space__find(thread->space, address);
		if (mapping) {
			step = step_into(chains, step, mapping, address, !count);
			continue;
		}
		if (!step.stack)
			*end = STACK_NO_MAPPING;
		step.is_whole = false;
		if (step.stack || !count)
			step.stack = catalog__add_stack(
				chains->catalog, step.stack,
				catalog__add_frame(chains->catalog,
						   &(struct frame){ .miss = thread->unmapped }));
	}
	if (step.is_whole)
		*end = STACK_WHOLE;
	return step.stack;
}

void chains__release(struct chains *chains)
{
	free(chains->steps);
}
