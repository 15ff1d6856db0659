/* An ELF file with DWARF: its sections, relocations, units and line tables. It is its own .dwp. */
#include "debuginfo/relocatable.h"
#include "debuginfo/jumps.h"

#define MAX_QUERIES 256
#define BUDGET (16 * MIB)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct same_file {
	struct split_files files;
	const struct elf_file *elf;
};

static bool open_again(struct split_files *files, const char *path, struct elf_file *elf)
{
	const struct elf_file *first = container_of(files, struct same_file, files)->elf;

	*elf = (struct elf_file){ .fd = -1, .memory = first->memory, .size = first->size };
	return !elf_file__open(elf);
}

static void follow_jumps(struct jumps *jumps, struct units *units, uint64_t vaddr)
{
	struct jump call;

	if (jumps__call(jumps, vaddr, &call) && strlen(call.target_name ?: "") >= BUDGET)
		abort();
	if (units__entry(units, vaddr, &vaddr))
		jumps__tail_calls(jumps, vaddr);
}

static void query_code(const struct sections *sections, struct elf_file *elf,
		       struct split_files *split)
{
	AUTO(units__free) struct units *units = units__new(sections, elf, split);
	AUTO(jumps__free) struct jumps *jumps = jumps__new(units, elf, split->budget);
	struct source_frames sources;
	int left = MAX_QUERIES;

	vec_for_each(section, &elf->sections) {
		if (!(section->sh_flags & SHF_EXECINSTR))
			continue;
		for (uint64_t at = 0; at < section->sh_size && left > 0; at += 7, left--) {
			if (jumps)
				follow_jumps(jumps, units, section->sh_addr + at);
			units__find(units, section->sh_addr + at, &sources);
			for (size_t i = 0; i < sources.count; i++)
				if (strlen(sources.items[i].function ?: "") >= BUDGET)
					abort();
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_file elf = { .fd = -1, .memory = data, .size = size };
	AUTO(sections__free) struct sections *sections = NULL;
	struct anchors anchors = { 0 };
	uint64_t budget = BUDGET;
	struct same_file same = { { open_again, "", &budget }, &elf };

	if (!elf_file__open(&elf)) {
		relocatable__place(&elf);
		anchors__load(&anchors, &elf);
		if (!sections__load(&elf, &budget, &sections))
			query_code(sections, &elf, &same.files);
	}
	split_files__release(&same.files);
	anchors__clear(&anchors);
	elf_file__close(&elf);
	return 0;
}
