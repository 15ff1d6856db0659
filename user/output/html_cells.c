#include "output/html_cells.h"

#define FIRST_TICK_NS 100000
#define FEWEST_TICKS 500

void cells__init(struct cells *cells, size_t limit)
{
	*cells = (struct cells){ FIRST_TICK_NS, .limit = limit, .keys = INTERN_OF(struct cell) };
}

void cells__release(struct cells *cells)
{
	intern__clear(&cells->keys);
	vec_free(&cells->weights);
}

static void add(struct cells *cells, struct cell cell, uint64_t weight)
{
	size_t id = intern__add(&cells->keys, &cell);

	vec_extend(&cells->weights, id + 1);
	cells->weights.items[id] += weight;
	cells->last_tick = max_u64(cells->last_tick, cell.tick);
}

static void double_ticks(struct cells *cells)
{
	struct cells finer = *cells;

	cells__init(cells, finer.limit);
	cells->tick_ns = 2 * finer.tick_ns;
	for (size_t i = 0; i < finer.keys.count; i++) {
		struct cell cell = cells__at(&finer, i);

		cell.span = cell.tick / 2 - (cell.tick - cell.span) / 2;
		cell.tick /= 2;
		add(cells, cell, finer.weights.items[i]);
	}
	cells__release(&finer);
}

void cells__add(struct cells *cells, struct cell cell, uint64_t start_ns, uint64_t end_ns,
		uint64_t weight)
{
	cell.tick = end_ns / cells->tick_ns;
	cell.span = min_u64(cell.tick - start_ns / cells->tick_ns, UINT32_MAX);
	add(cells, cell, weight);
	while (cells->keys.count > cells->limit && cells->last_tick >= 2 * FEWEST_TICKS)
		double_ticks(cells);
}
