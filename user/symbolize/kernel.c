#include "symbolize/kernel.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/u64map.h"
#include "symbolize/memo.h"
#include "system/kallsyms.h"

struct kernel_symbolizer {
	struct catalog *catalog;
	pthread_t reader;
	bool reading;
	struct kallsyms *kallsyms;
	struct u64map dsos; /* by base address */
	struct frame_memo memo;
};

static void *read_kallsyms(void *unused)
{
	AUTO(fclose) FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO(fclose) FILE *modules = fopen("/proc/modules", "re");

	return kallsyms__read(symbols, modules);
}

struct kernel_symbolizer *kernel_symbolizer__new(struct catalog *catalog)
{
	struct kernel_symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	symbolizer->catalog = catalog;
	symbolizer->reading = !thread_start(&symbolizer->reader, read_kallsyms, NULL);
	return symbolizer;
}

static void finish_reading(struct kernel_symbolizer *symbolizer)
{
	void *kallsyms = NULL;

	if (!symbolizer->reading)
		return;
	pthread_join(symbolizer->reader, &kallsyms);
	symbolizer->kallsyms = kallsyms;
	symbolizer->reading = false;
}

void kernel_symbolizer__free(struct kernel_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	finish_reading(symbolizer);
	kallsyms__free(symbolizer->kallsyms);
	u64map__clear(&symbolizer->dsos);
	free(symbolizer);
}

static void prepare(struct kernel_symbolizer *symbolizer)
{
	if (symbolizer->memo.generation != catalog__generation(symbolizer->catalog))
		u64map__clear(&symbolizer->dsos);
	frame_memo__follow(&symbolizer->memo, symbolizer->catalog);
	if (symbolizer->kallsyms)
		return;
	finish_reading(symbolizer);
	if (!symbolizer->kallsyms)
		symbolizer->kallsyms = read_kallsyms(NULL);
	if (kallsyms__is_hidden(symbolizer->kallsyms))
		log_warning(
			"/proc/kallsyms gives no addresses, so kernel frames will have no names; run `sysctl kernel.kptr_restrict=1`, and keep CAP_SYSLOG");
}

static uint32_t dso_of(struct kernel_symbolizer *symbolizer, const struct kernel_place *place)
{
	uint32_t id = u64map__get(&symbolizer->dsos, place->base);

	if (id)
		return id;
	AUTO(free) char *name = xasprintf("[%s]", place->module ?: "kernel.kallsyms");
	struct dso dso = { .kind = place->module ? DSO_MODULE : DSO_KERNEL,
			   .build_id = kernel_build_id(place->module) };

	dso.name = dso.path = catalog__add_string(symbolizer->catalog, name);
	id = catalog__add_dso(symbolizer->catalog, &dso);
	u64map__set(&symbolizer->dsos, place->base, id);
	return id;
}

static uint32_t frame_at(struct kernel_symbolizer *symbolizer, uint64_t address)
{
	struct memo_slot *slot = frame_memo__slot(&symbolizer->memo, 0, 0, address);
	struct catalog *catalog = symbolizer->catalog;

	if (slot->frame)
		return slot->frame;
	struct kernel_place place = kallsyms__find(symbolizer->kallsyms, address);
	struct frame frame = { .dso = dso_of(symbolizer, &place), .offset = address - place.base };

	if (place.name)
		frame.symbol = catalog__add_symbol(
			catalog, &(struct symbol){ .dso = frame.dso,
						   .name = catalog__add_string(catalog, place.name),
						   .start = place.start - place.base });
	else if (kallsyms__is_hidden(symbolizer->kallsyms))
		frame = (struct frame){ .dso = frame.dso, .miss = MISS_KERNEL_HIDDEN };
	else
		frame.miss = MISS_NO_SYMBOL;
	return slot->frame = catalog__add_frame(catalog, &frame);
}

/* The frame under such a function was interrupted: its address is exact, not a return address. */
static bool is_interrupt_entry(const struct catalog *catalog, uint32_t frame)
{
	struct symbol symbol = catalog__symbol(catalog, catalog__frame(catalog, frame).symbol);

	return !strncmp(catalog__string(catalog, symbol.name), "asm_", strlen("asm_"));
}

uint32_t kernel_symbolizer__stack(struct kernel_symbolizer *symbolizer, uint64_t time_ns,
				  const uint64_t *addresses, size_t count)
{
	uint32_t frames[KERNEL_MAX_FRAMES], stack = 0;

	if (!count)
		return 0;
	prepare(symbolizer);
	count = min_u64(count, KERNEL_MAX_FRAMES);
	for (size_t i = 0; i < count; i++) {
		bool exact = !i || is_interrupt_entry(symbolizer->catalog, frames[i - 1]);

		frames[i] = frame_at(symbolizer, addresses[i] - !exact);
	}
	while (count--)
		stack = catalog__add_stack(symbolizer->catalog, stack, frames[count]);
	return stack;
}
