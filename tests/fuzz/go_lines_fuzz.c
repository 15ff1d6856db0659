/* The input is an ELF file with Go's tables. */
#include "debuginfo/go_lines.h"

#define MAX_VADDR 2048

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct elf_file elf = { .fd = -1, .memory = bytes, .size = size };
	uint64_t budget = 64 * MIB;
	AUTO(go_lines__free)
	struct go_lines *lines = elf_file__open(&elf) ? NULL : go_lines__new(&elf, &budget);
	struct source_frames sources;

	for (uint64_t vaddr = 0; lines && vaddr < MAX_VADDR; vaddr += 5) {
		if (go_lines__find(lines, vaddr, &sources) != (sources.count > 0))
			abort();
		for (size_t i = 0; i < sources.count; i++)
			if (max_u64(strlen(sources.items[i].function ?: ""),
				    strlen(sources.items[i].file)) > size)
				abort();
	}
	elf_file__close(&elf);
	return 0;
}
