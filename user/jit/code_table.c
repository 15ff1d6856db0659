#include "jit/code_table.h"

#define BLOCK_SIZE KIB
/* A lookup goes no further back through the ranges that touch its block. */
#define MAX_SEARCHED 16384

size_t code_table__memory(const struct code_table *table)
{
	return table->ranges.capacity * sizeof(struct code_range) +
	       table->links.capacity * sizeof(struct code_link) +
	       table->newest.capacity * sizeof(struct u64map_entry) + table->names.bytes +
	       intern__memory(&table->names.index) + table->names.texts.capacity * sizeof(char *);
}

void code_table__add(struct code_table *table, uint64_t start, uint64_t size, const char *name,
		     size_t name_length, struct moment placed)
{
	struct code_range range = { .start = start, .size = size, .placed = placed };

	table->is_full |= code_table__memory(table) > CODE_TABLE_MAX_MEMORY;
	if (table->is_full || !size || size > CODE_MAX_SIZE || start + size < start)
		return;
	if (name_length && name[0])
		range.name =
			1 + strings__add(&table->names, name, min_u64(name_length, CODE_MAX_NAME));
	for (uint64_t block = start / BLOCK_SIZE; block <= (start + size - 1) / BLOCK_SIZE;
	     block++) {
		vec_push(&table->links, (struct code_link){ table->ranges.count,
							    u64map__get(&table->newest, block) });
		u64map__set(&table->newest, block, table->links.count);
	}
	vec_push(&table->ranges, range);
}

void code_table__clear(struct code_table *table)
{
	vec_free(&table->ranges);
	vec_free(&table->links);
	u64map__clear(&table->newest);
	strings__clear(&table->names);
	table->is_full = false;
}

bool code_table__find(const struct code_table *table, uint64_t address, uint64_t time_ns,
		      struct jit_code *code)
{
	uint32_t link = u64map__get(&table->newest, address / BLOCK_SIZE);
	const struct code_range *found = NULL;

	for (size_t searched = 0; link; link = table->links.items[link - 1].older) {
		const struct code_range *range =
			&table->ranges.items[table->links.items[link - 1].range];

		if (++searched > MAX_SEARCHED)
			return false;
		if (address - range->start >= range->size || range->placed.after_ns > time_ns)
			continue;
		if (found && found->name != range->name)
			return false;
		found = found ?: range;
		if (range->placed.by_ns <= time_ns)
			break;
	}
	if (!found || !found->name || table->is_full)
		return false;
	code->name = strings__text(&table->names, found->name - 1);
	code->start = found->start;
	return true;
}
