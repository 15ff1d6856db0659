#include "event/stack_copier.h"

static uint32_t copy_string(const struct stack_copier *copier, uint32_t id)
{
	return catalog__add_string(copier->to, catalog__string(copier->from, id));
}

static uint32_t copy_dso(const struct stack_copier *copier, uint32_t id)
{
	struct dso dso = catalog__dso(copier->from, id);

	dso.name = copy_string(copier, dso.name);
	dso.path = copy_string(copier, dso.path);
	return catalog__add_dso(copier->to, &dso);
}

static uint64_t copy_frame(struct stack_fold *fold, uint64_t callers, uint32_t stack)
{
	const struct stack_copier *copier = container_of(fold, struct stack_copier, fold);
	struct frame frame =
		catalog__frame(copier->from, catalog__stack(copier->from, stack).frame);
	struct symbol symbol = catalog__symbol(copier->from, frame.symbol);
	struct location location = catalog__location(copier->from, frame.location);

	symbol.dso = copy_dso(copier, symbol.dso);
	symbol.name = copy_string(copier, symbol.name);
	location.file = copy_string(copier, location.file);
	frame.dso = copy_dso(copier, frame.dso);
	frame.symbol = catalog__add_symbol(copier->to, &symbol);
	frame.location = catalog__add_location(copier->to, &location);
	return catalog__add_stack(copier->to, callers, catalog__add_frame(copier->to, &frame));
}

struct stack_copier stack_copier__new(const struct catalog *from, struct catalog *to)
{
	return (struct stack_copier){ { copy_frame }, from, to, catalog__generation(to) };
}

uint32_t stack_copier__copy(struct stack_copier *copier, uint32_t stack)
{
	if (copier->generation != catalog__generation(copier->to)) {
		stack_copier__release(copier);
		*copier = stack_copier__new(copier->from, copier->to);
	}
	return stack_fold__value(&copier->fold, copier->from, stack);
}

void stack_copier__release(struct stack_copier *copier)
{
	stack_fold__release(&copier->fold);
}
