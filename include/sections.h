/* What BPF adds to a sample for a language's runtime. That runtime's folder reads it. */
#pragma once

#include "interpreters.h"

#define SECTIONS_MAX_SIZE (96 << 10) /* in one sample */

enum section_type {
	SECTION_GO = 1,
	SECTION_JVM,
	/* Plus an enum interpreter_kind. It holds the items of interpreters.h. */
	SECTION_INTERPRETER = 16,
};

/* The contents follow. Their size is a multiple of 8. */
struct section_header {
	__u32 type, size;
};

/* Where Go's runtime last left each stack, or 0. */
struct go_section {
	__u64 goroutine_sp, scheduler_sp;
};

/* What the addresses of a jvm_watch held. */
struct jvm_section {
	__u32 counts[JVM_WATCH_WORDS];
};
