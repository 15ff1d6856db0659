/* What an ELF file says about itself: which build it is, what it holds, and what it refers to. */
#pragma once

#include <limits.h>

#include "store/build_id.h"

struct identity {
	struct build_id build_id; /* of size 0 if it has none */
	uint64_t size;
	uint64_t text_size; /* of .text, which a debug file knows too; 0 if unknown */
	bool has_code, has_symtab, has_dwarf;
	struct debuglink {
		char name[NAME_MAX + 1]; /* empty if there is none; never with a slash */
		uint32_t crc;
	} debuglink;
	/* The file into which dwz moved the DWARF that several debug files share. */
	struct {
		char path[PATH_MAX];
		struct build_id build_id;
	} supplement;
};

/* Fails without a message: -ENOEXEC for what is not ELF. */
int identity__read(int fd, struct identity *identity);
