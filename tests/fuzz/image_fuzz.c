/* Reads the input as an ELF file, then names and finds a rule for places all over it. */
#include <stdlib.h>
#include <string.h>

#include "object/demangle.h"
#include "object/exits.h"
#include "unwind/rules.h"

/* Code without unwind rules is slow to read, so each input tries a few, which shift with its size.
 */
#define PLACES 32

static void check_exit(void *elf, uint64_t file_off)
{
	if (file_off >= ((struct elf_file *)elf)->size)
		abort();
}

static void find_exits(const uint8_t *bytes, size_t size)
{
	struct elf_file elf = { .fd = -1, .memory = bytes, .size = size };
	struct eh_frame eh = { 0 };

	if (!elf_file__open(&elf))
		eh_frame__load(&eh, &elf);
	if (eh.ranges.count)
		exits__list(&elf, &eh, eh.ranges.items[size % eh.ranges.count].start, check_exit,
			    &elf);
	eh_frame__clear(&eh);
	elf_file__close(&elf);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(image__free) struct image *image = NULL;

	if (image__from_memory(bytes, size, &image))
		return 0;
	find_exits(bytes, size);
	for (uint64_t file_off = 0; file_off < size; file_off += size / PLACES + 1) {
		struct image_symbol symbol;
		struct cfi_row row;

		if (image__find_symbol(image, file_off, &symbol)) {
			if (symbol.start_off > file_off || !strlen(symbol.name))
				abort();
			free(demangle(symbol.name));
		}
		if (rules__derive(NULL, image, file_off, file_off % 2).kind == RULE_COMPLEX &&
		    !rules__cfi_row(image, file_off, &row))
			abort();
	}
	return 0;
}
