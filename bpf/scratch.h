/*
 * Working memory for the life-cycle programs. Their loops call small global functions, which the
 * verifier checks once each. Before 5.12 those take only numbers, so they share state through here.
 * Calls may nest eight deep, and the chain from a program down to path_step uses all eight.
 */
#pragma once

#include "kernel.h"
#include "steps.h"
#include "wire.h"

/* A program can be preempted, and another then needs a slot on the same CPU. */
#define SCRATCH_SLOTS 8

/* A search for what is at one address. */
struct lookup {
	__u64 mm, address;
	__u64 node; /* where the search stands */
	__u64 first, last; /* the range that the node, and at the end the answer, covers */
	__u64 vma; /* 0 in a gap */
	__u64 words[32]; /* a maple node */
};

struct path_walk {
	struct dentry *dentry, *root_dentry;
	struct vfsmount *mount, *root_mount;
	__u32 length, depth;
};

/* A pass over a range of addresses, one stretch at a time. */
struct scan {
	__u64 task;
	__u64 start; /* of the stretch: nothing is executable from here to `at` */
	__u64 at, end;
	__u64 digest; /* of the code that ends the stretch */
	__u64 sent_end, sent_digest; /* the first reading's, during the second */
	__u32 checking, attempts;
	__u32 options;
};

struct scratch {
	__u32 users;
	struct lookup lookup;
	struct path_walk walk;
	struct scan scan;
	union {
		struct wire_mmap mmap;
		struct wire_program program;
		__u8 room[sizeof(struct wire_mmap) + WIRE_TEXT_MAX + WIRE_CMDLINE_MAX];
	};
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, SCRATCH_SLOTS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct scratch));
} scratches SEC(".maps");

static __always_inline struct scratch *scratch_at(__u32 slot)
{
	return bpf_map_lookup_elem(&scratches, &slot);
}

__noinline int release_scratch(__u32 slot)
{
	struct scratch *s = scratch_at(slot);

	if (s)
		__sync_fetch_and_add(&s->users, -1);
	return 0;
}

/* A slot, or SCRATCH_SLOTS, for which scratch_at gives NULL. 5.10 has no compare-and-swap. */
__noinline int claim_scratch(void)
{
#pragma nounroll
	for (__u32 slot = 0; slot < SCRATCH_SLOTS; slot++) {
		struct scratch *s = scratch_at(slot);

		if (!s)
			break;
		__sync_fetch_and_add(&s->users, 1);
		if (*(volatile __u32 *)&s->users == 1)
			return slot;
		__sync_fetch_and_add(&s->users, -1);
	}
	return SCRATCH_SLOTS;
}
