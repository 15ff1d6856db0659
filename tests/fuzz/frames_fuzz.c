/*
 * The input is a byte that picks an interpreter, and then either a sample's section, or the memory
 * of a process from which a walker makes one. A process controls all that either holds.
 */
#include <stdlib.h>

#include "capture/walkers/blocked.h"
#include "runtime/runtime.h"

#define NATIVE_FRAMES 4
#define STACK_START 0x10000
#define STACK_SIZE 512
#define MAX_READS 2000

struct walked_process {
	struct blocked_walk walk;
	struct cursor memory; /* repeated over all addresses */
	size_t reads;
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool read_memory(const struct blocked_walk *walk, uint64_t address, void *to, size_t size)
{
	struct walked_process *process = container_of(walk, struct walked_process, walk);

	if (!process->memory.size || process->reads++ > MAX_READS)
		return false;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)to)[i] = process->memory.bytes[(address + i) % process->memory.size];
	return true;
}

/* The layout is any at all, which covers those of every version. */
static void walk(struct walked_process *process, enum interpreter_kind kind)
{
	struct interpreter *file = &process->walk.tables->files[0];

	read_memory(&process->walk, 0, file, sizeof(*file));
	file->kind = kind;
	process->walk.tables->processes[1].space = 1;
	blocked_walk__add_frames(&process->walk);
	blocked_walk__finish(&process->walk, true);
}

static void add_section(struct wire_sample *sample, struct cursor bytes, enum interpreter_kind kind)
{
	struct section_header header = { SECTION_INTERPRETER + kind,
					 min_u64(bytes.size, SECTIONS_MAX_SIZE) };

	memcpy(sample->data + STACK_SIZE, &header, sizeof(header));
	if (header.size)
		memcpy(sample->data + STACK_SIZE + sizeof(header), bytes.bytes, header.size);
	sample->sections_size = sizeof(header) + header.size;
}

static void name_frames(const struct interpreter_module *module, const struct blocked_walk *walk,
			enum stack_end end)
{
	static struct unwind_frame native[NATIVE_FRAMES];
	static struct splice splice;
	const struct wire_sample *sample = walk->sample;
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	struct unwind_input input = {
		.copies = { { STACK_START, STACK_SIZE, sample->data } },
		.sections = cursor__over(sample->data + STACK_SIZE, sample->sections_size),
	};

	for (uint64_t i = 0; i < NATIVE_FRAMES; i++)
		native[i] = (struct unwind_frame){ i, STACK_START + 64 * i,
						   STACK_START + 64 * i + 48, true };
	splice = (struct splice){
		&input, native, NATIVE_FRAMES, end, ~0U, .tables = walk->tables, .catalog = catalog
	};
	interpreter__add_frames(module, &splice);
	splice__finish(&splice, (uint32_t[NATIVE_FRAMES]){ 0 });
	splice__release(&splice);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const files[] = { "python", "php", "node", "ruby" };
	static struct interpreter_tables tables;
	struct cursor input = cursor__over(bytes, size);
	uint8_t choice = cursor__u8(&input);
	const struct interpreter_module *module =
		runtimes__of_file(all_runtimes, files[choice % ARRAY_SIZE(files)])->interpreter;
	AUTO(free) struct wire_sample *sample = xcalloc(1, WIRE_STAGING_SIZE(STACK_SIZE));
	struct walked_process process = {
		{ sample, &tables, { .ring_size = MIB, .stack_limit = STACK_SIZE }, read_memory },
		cursor__slice(&input, cursor__left(&input)),
	};

	*sample = (struct wire_sample){ { .flags = WIRE_HAS_USER, .space = 1 },
					.regs = { [UNWIND_BP] = STACK_START + 48, STACK_START },
					.copies = { { STACK_START, STACK_SIZE } } };
	memset(tables.described, 0, sizeof(tables.described));
	read_memory(&process.walk, STACK_START, sample->data, STACK_SIZE);
	if (choice & 4)
		walk(&process, module->kind);
	else
		add_section(sample, process.memory, module->kind);
	name_frames(module, &process.walk, choice & 8 ? STACK_COPY_LIMIT : STACK_WHOLE);
	return 0;
}
