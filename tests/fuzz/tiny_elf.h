/* Wraps a fuzzer's bytes in an ELF file, so that its changes go into one section and the code. */
#pragma once

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "base/cursor.h"
#include "object/image.h"

#define TINY_CODE_SIZE 256
#define TINY_CODE_OFF 1024 /* and its address */

/* Takes the code from the start of `input`; the rest is the section. */
static inline struct image *tiny_elf(const char *section, struct cursor input)
{
	struct head {
		Elf64_Ehdr file;
		Elf64_Phdr segment;
		Elf64_Shdr sections[3];
		char names[32];
	} head = {
		.file = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB },
			  .e_machine = EM_X86_64,
			  .e_phoff = offsetof(struct head, segment),
			  .e_shoff = offsetof(struct head, sections),
			  .e_phnum = 1,
			  .e_shnum = 3,
			  .e_shstrndx = 1 },
		.segment = { PT_LOAD, PF_X, 0, 0, 0, TINY_CODE_OFF + cursor__left(&input) },
	};
	size_t size = cursor__left(&input), at = TINY_CODE_OFF + TINY_CODE_SIZE;
	struct image *image = NULL;

	if (size <= TINY_CODE_SIZE)
		return NULL;
	head.sections[0] = (Elf64_Shdr){
		0, SHT_PROGBITS, SHF_EXECINSTR, TINY_CODE_OFF, TINY_CODE_OFF, TINY_CODE_SIZE
	};
	head.sections[1] = (Elf64_Shdr){
		0, SHT_STRTAB, 0, 0, offsetof(struct head, names), sizeof(head.names)
	};
	head.sections[2] = (Elf64_Shdr){ 1, SHT_PROGBITS, 0, at, at, size - TINY_CODE_SIZE };
	snprintf(head.names + 1, sizeof(head.names) - 1, "%s", section);
	AUTO(free) uint8_t *file = xcalloc(1, TINY_CODE_OFF + size);

	memcpy(file, &head, sizeof(head));
	memcpy(file + TINY_CODE_OFF, input.bytes + input.at, size);
	image__from_memory(file, TINY_CODE_OFF + size, &image);
	return image;
}
