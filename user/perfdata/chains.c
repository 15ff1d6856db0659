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
#define KEY_OUTERMOST (1ULL << 62)

struct chain_step {
	uint64_t key; /* 0 if the slot is free */
	uint32_t callers;
	uint32_t stack : 31;
	uint32_t is_thread_entry : 1;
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

	if (!binary)
		return mapping->file->path[0] == '/' && address < KEY_OUTERMOST
			       ? KEY_ANONYMOUS | address
			       : 0;
	if (offset >> OFFSET_BITS || binary->serial >= KEY_OUTERMOST >> OFFSET_BITS)
		return 0;
	return binary->serial << OFFSET_BITS | offset;
}

/* Only the last caller of a chain is worth the look at its unwind rule. */
static struct chain_step step_into(struct chains *chains, uint32_t callers,
				   const struct mapping *mapping, uint64_t address,
				   bool is_last_caller)
{
	uint64_t key = key_of(mapping, address);
	struct chain_step spare = { 0 }, *step = &spare;

	if (3 * chains->count >= 2 * chains->capacity)
		grow(chains);
	if (key) {
		key |= is_last_caller ? KEY_OUTERMOST : 0;
		step = slot_for(chains, key, callers);
	}
	if (step->key)
		return *step;
	uint32_t frame =
		user_symbolizer__frame(worker__symbolizer(chains->worker), mapping, address);

	chains->count += key != 0;
	*step = (struct chain_step){
		key, callers, catalog__add_stack(chains->catalog, callers, frame),
		is_last_caller &&
			worker__rule(chains->worker, mapping, address, true).kind == RULE_OUTERMOST
	};
	return *step;
}

/* In code without frame pointers the kernel's walk runs on into data: that tail is dropped. */
uint32_t chains__stack(struct chains *chains, const struct sampled_thread *thread,
		       const uint64_t *addresses, size_t count, bool exact, enum stack_end *end)
{
	const struct mapping *mapping = NULL;
	uint32_t stack = 0;

	*end = STACK_NO_UNWIND_INFO;
	while (count--) {
		uint64_t address = addresses[count] - (count && !exact);

		if (!mapping || address < mapping->start || address >= mapping->end)
			mapping = space__find(thread->space, address);
		if (mapping) {
			struct chain_step step =
				step_into(chains, stack, mapping, address, !stack && count);

			stack = step.stack;
			*end = step.is_thread_entry ? STACK_WHOLE : *end;
			continue;
		}
		if (!stack)
			*end = STACK_NO_MAPPING;
		if (stack || !count)
			stack = catalog__add_stack(
				chains->catalog, stack,
				catalog__add_frame(chains->catalog,
						   &(struct frame){ .miss = thread->unmapped }));
	}
	return stack;
}

void chains__release(struct chains *chains)
{
	free(chains->steps);
}
