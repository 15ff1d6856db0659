#include "symbolize/kernel.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/u64map.h"
#include "symbolize/memo.h"
#include "system/kallsyms.h"

/* Set in a frame's id if the frame under it was interrupted, so has an exact address. */
#define INTERRUPT_ENTRY (1U << 31)

/* kallsyms, as it was read between two times. */
struct reading {
	struct kallsyms *table;
	uint64_t begun_ns, ended_ns;
	atomic_bool is_done;
};

struct kernel_symbolizer {
	struct catalog *catalog;
	struct kernel_hooks *hooks;
	pthread_t reader;
	bool in_background, compresses;
	struct reading kallsyms, next; /* the second is the reader's until it is joined */
	char *modules_at_start;
	bool prepared;
	struct u64map dsos; /* by base address */
	struct frame_memo memo;
};

static void *read_kallsyms(void *out)
{
	struct reading *reading = out;

	AUTO(fclose) FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO(fclose) FILE *modules = fopen("/proc/modules", "re");

	reading->table = kallsyms__read(symbols, modules);
	reading->ended_ns = monotonic_ns();
	reading->is_done = true;
	return NULL;
}

/* Names and addresses, without the counts of users, which change all the time. */
static char *list_modules(void)
{
	AUTO(fclose) FILE *modules = fopen("/proc/modules", "re");
	char *list = xstrdup(""), name[64], address[32];

	while (modules && fscanf(modules, "%63s %*s %*s %*s %*s %31s%*[^\n]", name, address) == 2) {
		AUTO(free) char *earlier = list;

		list = xasprintf("%s%s %s\n", earlier, name, address);
	}
	return list;
}

static void start_reading(struct kernel_symbolizer *symbolizer)
{
	symbolizer->next = (struct reading){ .begun_ns = monotonic_ns() };
	symbolizer->in_background =
		!thread_start(&symbolizer->reader, read_kallsyms, &symbolizer->next);
}

struct kernel_symbolizer *kernel_symbolizer__new(struct catalog *catalog,
						 struct kernel_hooks *hooks, bool compresses)
{
	struct kernel_symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	symbolizer->catalog = catalog;
	symbolizer->hooks = hooks;
	symbolizer->compresses = compresses;
	symbolizer->modules_at_start = list_modules();
	start_reading(symbolizer);
	return symbolizer;
}

void kernel_symbolizer__watching(struct kernel_symbolizer *symbolizer)
{
	AUTO(free) char *modules = list_modules();

	if (strcmp(modules, symbolizer->modules_at_start))
		kernel_text__change_module(symbolizer->hooks->text, monotonic_ns(), NULL);
}

void kernel_symbolizer__free(struct kernel_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	if (symbolizer->in_background)
		pthread_join(symbolizer->reader, NULL);
	kallsyms__free(symbolizer->next.table);
	kallsyms__free(symbolizer->kallsyms.table);
	free(symbolizer->modules_at_start);
	u64map__clear(&symbolizer->dsos);
	free(symbolizer);
}

/* Waits for the reading that is under way, or makes one. */
static void take_next_reading(struct kernel_symbolizer *symbolizer)
{
	if (symbolizer->in_background) {
		pthread_join(symbolizer->reader, NULL);
	} else {
		symbolizer->next.begun_ns = monotonic_ns();
		read_kallsyms(&symbolizer->next);
	}
	symbolizer->in_background = false;
	kallsyms__free(symbolizer->kallsyms.table);
	symbolizer->kallsyms = symbolizer->next;
	symbolizer->next.table = NULL;
	u64map__clear(&symbolizer->dsos);
	symbolizer->hooks->refresh(symbolizer->hooks);
}

static void prepare(struct kernel_symbolizer *symbolizer)
{
	if (symbolizer->memo.generation != catalog__generation(symbolizer->catalog))
		u64map__clear(&symbolizer->dsos);
	frame_memo__follow(&symbolizer->memo, symbolizer->catalog);
	if (symbolizer->prepared)
		return;
	symbolizer->prepared = true;
	take_next_reading(symbolizer);
	if (kallsyms__is_hidden(symbolizer->kallsyms.table))
		log_warning(
			"/proc/kallsyms gives no addresses, so kernel frames will have no names; run `sysctl kernel.kptr_restrict=1`, and keep CAP_SYSLOG");
}

void kernel_symbolizer__tend(struct kernel_symbolizer *symbolizer)
{
	const struct reading *latest =
		symbolizer->in_background ? &symbolizer->next : &symbolizer->kallsyms;

	if (symbolizer->compresses && symbolizer->kallsyms.table)
		kallsyms__compress(symbolizer->kallsyms.table);
	if (!latest->is_done || !kernel_text__module_changed(symbolizer->hooks->text, NULL,
							     latest->begun_ns, UINT64_MAX))
		return;
	prepare(symbolizer);
	if (symbolizer->in_background)
		take_next_reading(symbolizer);
	start_reading(symbolizer);
}

static bool is_generated(const char *module)
{
	return !strcmp(module, "bpf") || !strncmp(module, "__builtin__", strlen("__builtin__"));
}

/* What held an address outside the kernel's own text at that time, if that is certain. */
static struct kernel_symbol find_transient(struct kernel_symbolizer *symbolizer, uint64_t time_ns,
					   uint64_t address)
{
	const struct kernel_text *text = symbolizer->hooks->text;
	const struct generated_code *code = kernel_text__find(text, time_ns, address);
	const struct reading *kallsyms = &symbolizer->kallsyms;
	uint64_t start = code ? code->start : address;

	if (code && *code->name)
		return (struct kernel_symbol){ code->object, code->name, code->start, code->start };
	while (kernel_text__module_changed(text, NULL, kallsyms->begun_ns, time_ns) &&
	       time_ns > kallsyms->begun_ns)
		take_next_reading(symbolizer);
	struct kernel_symbol symbol = kallsyms__find(kallsyms->table, start);
	bool certain;

	if (!symbol.module)
		return symbol;
	/* kallsyms does not say where a BPF program ends, and seccomp filters lie between them. */
	if (!strncmp(symbol.name, "bpf_prog_", strlen("bpf_prog_")))
		certain = code && start == symbol.start &&
			  kernel_text__confirms(text, time_ns, kallsyms->ended_ns, symbol.name,
						address);
	else if (is_generated(symbol.module))
		certain = kernel_text__confirms(text, time_ns, kallsyms->ended_ns, symbol.name,
						address);
	else
		certain = !kernel_text__module_changed(text, symbol.module,
						       min_u64(time_ns, kallsyms->begun_ns),
						       max_u64(time_ns, kallsyms->ended_ns));
	return certain ? symbol : kallsyms__find(kallsyms->table, 0);
}

static uint32_t dso_of(struct kernel_symbolizer *symbolizer, const struct kernel_symbol *symbol)
{
	uint32_t id = u64map__get(&symbolizer->dsos, symbol->base);

	if (id)
		return id;
	AUTO(free) char *name = xasprintf("[%s]", symbol->module ?: "kernel.kallsyms");
	struct dso dso = { .kind = symbol->module ? DSO_MODULE : DSO_KERNEL,
			   .build_id = kernel_build_id(symbol->module) };

	dso.name = dso.path = catalog__add_string(symbolizer->catalog, name);
	id = catalog__add_dso(symbolizer->catalog, &dso);
	/* Generated code has no build-id, and its address soon passes to other code. */
	if (!symbol->module || dso.build_id.size)
		u64map__set(&symbolizer->dsos, symbol->base, id);
	return id;
}

static uint32_t add_frame(struct kernel_symbolizer *symbolizer, const struct kernel_symbol *symbol,
			  uint64_t address)
{
	struct frame frame = { .dso = dso_of(symbolizer, symbol),
			       .offset = address - symbol->base };
	struct catalog *catalog = symbolizer->catalog;

	if (symbol->name)
		frame.symbol = catalog__add_symbol(
			catalog,
			&(struct symbol){ .dso = frame.dso,
					  .name = catalog__add_string(catalog, symbol->name),
					  .start = symbol->start - symbol->base });
	else if (kallsyms__is_hidden(symbolizer->kallsyms.table))
		frame = (struct frame){ .dso = frame.dso, .miss = MISS_KERNEL_HIDDEN };
	else
		frame.miss = MISS_NO_SYMBOL;
	return catalog__add_frame(catalog, &frame);
}

static uint32_t frame_at(struct kernel_symbolizer *symbolizer, uint64_t time_ns, uint64_t address)
{
	const struct kallsyms *table = symbolizer->kallsyms.table;
	bool lasting = kallsyms__is_hidden(table) || kallsyms__is_core(table, address);
	uint64_t version = lasting ? 1 : kernel_text__version(symbolizer->hooks->text, time_ns);
	struct memo_slot *slot = frame_memo__slot(&symbolizer->memo, version, 0, address);

	if (slot->frame && version)
		return slot->frame;
	struct kernel_symbol symbol = lasting ? kallsyms__find(table, address)
					      : find_transient(symbolizer, time_ns, address);
	bool interrupts = symbol.name && !strncmp(symbol.name, "asm_", strlen("asm_"));

	return slot->frame =
		       add_frame(symbolizer, &symbol, address) | (interrupts ? INTERRUPT_ENTRY : 0);
}

uint32_t kernel_symbolizer__stack(struct kernel_symbolizer *symbolizer, uint64_t time_ns,
				  const uint64_t *addresses, size_t count)
{
	uint32_t frames[KERNEL_MAX_FRAMES];
	bool exact = true;

	if (!count)
		return 0;
	prepare(symbolizer);
	count = min_u64(count, KERNEL_MAX_FRAMES);
	for (size_t i = 0; i < count; i++) {
		uint32_t frame = frame_at(symbolizer, time_ns, addresses[i] - !exact);

		frames[i] = frame & ~INTERRUPT_ENTRY;
		exact = frame & INTERRUPT_ENTRY;
	}
	return catalog__add_frames(symbolizer->catalog, frames, count);
}

size_t kernel_symbolizer__drop_scheduler(struct kernel_symbolizer *symbolizer, uint64_t *addresses,
					 size_t count)
{
	size_t kept = 0;
	bool entered = false;

	prepare(symbolizer);
	for (size_t i = 0; i < count; i++) {
		if (!kallsyms__is_scheduler(symbolizer->kallsyms.table, addresses[i])) {
			/* The innermost frame's address is taken as exact, and this is a return
			 * address. */
			addresses[kept] = addresses[i] - !kept;
			kept++;
		} else if (!entered) {
			entered = true;
			kept = 0;
		}
	}
	return kept;
}
