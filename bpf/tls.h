/* The executable's own thread-local variables, which end at the thread pointer. */
#pragma once

#include "stream.h"

#define TLS_SLOTS 1024
#define MAX_AUXV_PAIRS 24
#define MAX_PROGRAM_HEADERS 24
#define AT_PHDR 3
#define AT_PHNUM 5
#define PT_TLS 7

/* All zero if it has none. */
struct tls_block {
	__u32 size; /* up to the thread pointer */
	__u32 initialized; /* the bytes at its start that do not start as zero */
	__u32 alignment;
};

struct program_header {
	__u32 type, flags;
	__u64 offset, vaddr, paddr, file_size, size, alignment;
};

/* By address space. Two CPUs may mix up a slot, which at worst cuts a stack. */
static struct known_tls {
	__u64 space;
	struct tls_block block;
} known_tls[TLS_SLOTS];

static __always_inline __u64 auxv_value(__u64 type)
{
	const __u64 *auxv = (void *)READ(current_task(), mm) +
			    bpf_core_field_offset(((struct mm_struct *)0)->saved_auxv);

#pragma nounroll
	for (int i = 0; i < MAX_AUXV_PAIRS; i++)
		if (read_word(auxv + 2 * i) == type)
			return read_word(auxv + 2 * i + 1);
	return 0;
}

/* Leaves the slot alone if the headers are not in memory yet. */
__noinline int learn_tls(__u64 space)
{
	__u64 headers = auxv_value(AT_PHDR), count = auxv_value(AT_PHNUM);
	struct known_tls found = { .space = space };
	struct program_header header;

#pragma nounroll
	for (__u64 i = 0; i < MAX_PROGRAM_HEADERS && i < count; i++) {
		if (bpf_probe_read_user(&header, sizeof(header),
					(void *)(headers + i * sizeof(header))))
			return 0;
		if (header.type != PT_TLS)
			continue;
		found.block.size = (header.size + header.alignment - 1) & -header.alignment;
		found.block.initialized = header.file_size;
		found.block.alignment = header.alignment;
		break;
	}
	known_tls[space % TLS_SLOTS] = found;
	return 0;
}

/* Apart from executables_tls, as nested calls share 512 bytes of stack. */
static __always_inline void look_up_tls(__u64 space)
{
	if (known_tls[space % TLS_SLOTS].space != space)
		learn_tls(space);
}

static __always_inline struct tls_block executables_tls(__u64 space)
{
	const struct known_tls *known = &known_tls[space % TLS_SLOTS];

	return known->space == space ? known->block : (struct tls_block){ 0 };
}
