#include "capture/heap.h"

#include "event/stack_copier.h"

struct block {
	struct event
		event; /* with its stack in the heap's own catalog, since the other may be reset */
	char comm[COMM_SIZE];
	uint32_t cgroup, container;
};

struct heap {
	struct samples *samples;
	struct tracker *tracker;
	const struct producer *producer;
	struct catalog *own;
	struct stack_copier in, out;
	struct u64map spaces; /* by id: a u64map of blocks, by address */
};

static void add_block(struct heap *heap, struct u64map *blocks, const struct wire_sample *sample)
{
	struct block block = { samples__event(heap->samples, sample) };

	tracker__emit(heap->tracker, &block.event);
	if (!sample->detail)
		return;
	snprintf(block.comm, sizeof(block.comm), "%s", block.event.sample.comm);
	block.cgroup = catalog__add_string(heap->own, block.event.sample.cgroup);
	block.container = catalog__add_string(heap->own, block.event.sample.container);
	block.event.sample.user_stack =
		stack_copier__copy(&heap->in, block.event.sample.user_stack);
	block.event.sample.counter++;
	free(u64map__get_pointer(blocks, sample->detail));
	u64map__set_pointer(blocks, sample->detail, xmemdup(&block, sizeof(block)));
}

void heap__record(struct heap *heap, const struct wire_header *header)
{
	struct u64map *blocks = u64map__get_pointer(&heap->spaces, header->space);
	const struct wire_range *freed = (const void *)header;

	if (!blocks)
		u64map__set_pointer(&heap->spaces, header->space,
				    blocks = xcalloc(1, sizeof(*blocks)));
	if (header->kind == WIRE_SAMPLE) {
		add_block(heap, blocks, (const void *)header);
		return;
	}
	free(u64map__get_pointer(blocks, freed->start));
	u64map__remove(blocks, freed->start);
}

static void end_space(struct heap *heap, uint64_t space, bool is_told)
{
	AUTO(free) struct u64map *blocks = u64map__get_pointer(&heap->spaces, space);

	u64map_for_each(entry, blocks) {
		AUTO(free) struct block *block = entry->pointer;
		struct sample_event *sample = &block->event.sample;

		if (!is_told ||
		    !producer__take_block(heap->producer, (struct wire_block){ space, entry->key }))
			continue;
		sample->comm = block->comm;
		sample->cgroup = catalog__string(heap->own, block->cgroup);
		sample->container = catalog__string(heap->own, block->container);
		sample->user_stack = stack_copier__copy(&heap->out, sample->user_stack);
		tracker__emit(heap->tracker, &block->event);
	}
	u64map__clear(blocks);
	u64map__remove(&heap->spaces, space);
}

static void end_spaces(struct heap *heap, bool is_last, bool is_told)
{
	VEC(uint64_t) ended = { 0 };

	u64map_for_each(entry, &heap->spaces)
		if (is_last || !model__space(tracker__model(heap->tracker), entry->key))
			vec_push(&ended, entry->key);
	vec_for_each(space, &ended)
		end_space(heap, *space, is_told);
	vec_free(&ended);
	if (!heap->spaces.count)
		catalog__reset(heap->own);
}

void heap__tend(struct heap *heap, bool is_last)
{
	end_spaces(heap, is_last, true);
}

struct heap *heap__new(struct samples *samples, struct tracker *tracker, struct catalog *catalog,
		       const struct producer *producer)
{
	struct catalog *own = catalog__new();
	struct heap heap = { samples,
			     tracker,
			     producer,
			     own,
			     stack_copier__new(catalog, own),
			     stack_copier__new(own, catalog) };

	return xmemdup(&heap, sizeof(heap));
}

void heap__free(struct heap *heap)
{
	if (!heap)
		return;
	end_spaces(heap, true, false);
	stack_copier__release(&heap->in);
	stack_copier__release(&heap->out);
	catalog__free(heap->own);
	u64map__clear(&heap->spaces);
	free(heap);
}
