/*
 * Functions by ELF address. Symbols may come from any number of tables and files that share those
 * addresses: add them, then call symtab__finish before the next search.
 */
#pragma once

#include "object/eh_frame.h"
#include "object/image.h"

#define SYMTAB_MAX_SYMBOLS (2U << 20)
#define SYMTAB_MAX_NAME 4096 /* longer names are kept, but compared only this far */

enum symbol_flag {
	SYMBOL_LOCAL = 1,
	SYMBOL_WEAK = 2,
	SYMBOL_OLD_VERSION = 4, /* name@VERSION, as against name@@VERSION */
	SYMBOL_SIZELESS = 8, /* `size` is only a bound */
	SYMBOL_VERSIONED = 16, /* the name still ends in its version */
	SYMBOL_RESOLVER = 32, /* an IFUNC: the code only chooses the function of that name */
};

struct symtab_entry {
	uint64_t start;
	char *name; /* in memory that the table has adopted */
	uint32_t size;
	uint32_t flags : 8; /* enum symbol_flag */
	uint32_t outer : 24; /* 1 + the index of the symbol that this one starts inside, or 0 */
};

struct symtab_strings {
	char *bytes;
	size_t size;
	struct compressed_pages *pages; /* or NULL */
};

/* Zeroed is empty. */
struct symtab {
	VEC(struct symtab_entry) entries;
	VEC(struct symtab_entry) aliases; /* the other names of entries, by start, the best first */
	bool linker_folds; /* the file's linker is one that can fold equal functions */
	VEC(struct symtab_strings) strings;
	uint64_t landmarks[LANDMARK_COUNT]; /* ELF addresses, or 0 */
};

/* Takes over `strings`, which is freed with the table. */
void symtab__adopt(struct symtab *symtab, char *strings, size_t size);
/* Sorts, keeps one name for each address, and bounds sizeless symbols by neighbours and FDEs. */
void symtab__finish(struct symtab *symtab, const struct eh_frame *eh);
void symtab__clear(struct symtab *symtab);
size_t symtab__memory(const struct symtab *symtab);
/* As image__compress. No symbols may be added after it. */
void symtab__compress(struct symtab *symtab);
/* Makes the name readable. symtab__find does so for the entry that it gives. */
void symtab__restore_name(const struct symtab *symtab, const struct symtab_entry *entry);
/* The innermost symbol that holds `vaddr`, or NULL. */
struct symtab_entry *symtab__find(const struct symtab *symtab, uint64_t vaddr);
/*
 * `first [or second]`, readable, if the entry's code seems to be that of several functions; else
 * NULL. The caller frees it.
 */
char *symtab__shared_name(const struct symtab *symtab, const struct symtab_entry *entry);

/* Sources of symbols. They leave failure in `elf->error`. */

/* .symtab and .dynsym; without section headers, the table that PT_DYNAMIC names. */
void symtab__add_elf(struct symtab *symtab, struct elf_file *elf);
/* `name@plt` for x86. The table must be finished, since it names the targets of IRELATIVE. */
void symtab__add_plt(struct symtab *symtab, struct elf_file *elf);
/* The unnamed functions that a vDSO's exports jump to. The table must be finished, and stays so. */
void symtab__add_vdso_bodies(struct symtab *symtab, struct elf_file *elf,
			     const struct eh_frame *eh);
