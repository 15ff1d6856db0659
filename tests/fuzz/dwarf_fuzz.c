/* An ELF file with DWARF: its sections, relocations, units and line tables. */
#include "debuginfo/relocatable.h"
#include "debuginfo/units.h"

#define MAX_QUERIES 256

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void query_code(const struct sections *sections, const struct elf_file *elf)
{
	AUTO(units__free) struct units *units = units__new(sections, elf);
	struct places places;
	int left = MAX_QUERIES;

	vec_for_each(section, &elf->sections) {
		if (!(section->sh_flags & SHF_EXECINSTR))
			continue;
		for (uint64_t at = 0; at < section->sh_size && left > 0; at += 7, left--) {
			units__find(units, section->sh_addr + at, &places);
			for (size_t i = 0; i < places.count; i++)
				if (strlen(places.items[i].function ?: "") >= sections->size)
					abort();
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_file elf = { .fd = -1, .memory = data, .size = size };
	AUTO(sections__free) struct sections *sections = NULL;
	struct anchors anchors = { 0 };
	uint64_t budget = 16 * MIB;

	if (!elf_file__open(&elf)) {
		relocatable__place(&elf);
		anchors__load(&anchors, &elf);
		if (!sections__load(&elf, &budget, &sections))
			query_code(sections, &elf);
	}
	anchors__clear(&anchors);
	elf_file__close(&elf);
	return 0;
}
