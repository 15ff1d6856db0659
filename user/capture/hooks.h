/* Which of the BPF programs a recording needs. */
#pragma once

#include <bpf/libbpf.h>
#include <stdint.h>

enum hook_use {
	HOOK_FENTRY = 1 << 0, /* the three sources of mapping events */
	HOOK_MMAP_LOCK = 1 << 1,
	HOOK_SYS_EXIT = 1 << 2,
	HOOK_IA32 = 1 << 3,
	HOOK_MODULES = 1 << 4,
	HOOK_WAITS = 1 << 5,
	HOOK_BY_NAME = 1 << 6, /* the caller turns these on one by one */
};

/* BPF_TRACE_UPROBE_SESSION, which is newer than the headers. */
#define UPROBE_SESSION ((enum bpf_attach_type)57)

/* Leaves out each program that needs more than `uses`. */
void hooks__choose(struct bpf_object *object, uint32_t uses);
