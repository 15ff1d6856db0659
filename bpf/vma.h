/*
 * Finds what is mapped at an address by reading the kernel's tree without its lock. bpf_find_vma
 * would not do: it cannot find the next mapping, fails under contention, and 5.10 lacks it. An
 * answer may be torn by a concurrent change; mappings.h checks it.
 */
#pragma once

#include "scratch.h"

enum {
	MAPLE_LEAF = 1,
	MAPLE_RANGE,
	MAPLE_ARANGE
};

/* Through a helper, one copy of the whole node costs less than a few of its words. */
static __always_inline __u64 node_word(const struct lookup *l, __u64 node, __u64 index)
{
	return DIRECT_READS ? read_word((__u64 *)node + index) : l->words[index & 31];
}

/* One level of the maple tree (lib/maple_tree.c): a parent word, then pivots, then slots. */
__noinline int maple_step(__u32 slot)
{
	struct scratch *s = scratch_at(slot);

	if (!s)
		return STEP_TORN;
	struct lookup *l = &s->lookup;
	__u64 node = l->node & ~255ULL, type = l->node >> 3 & 15;
	__u64 pivots = type == MAPLE_ARANGE ? 9 : 15, i;

	if (type < MAPLE_LEAF || type > MAPLE_ARANGE ||
	    (!DIRECT_READS && bpf_probe_read_kernel(l->words, sizeof(l->words), (void *)node)))
		return STEP_TORN;
	__u64 parent = node_word(l, node, 0);

	/* A node that has been replaced is its own parent. */
	if (!parent || (parent & ~255ULL) == node)
		return STEP_TORN;
#pragma nounroll
	for (i = 0; i < pivots; i++) {
		__u64 pivot = node_word(l, node, 1 + i);

		if (!pivot && i)
			break;
		if (pivot >= l->address) {
			l->last = pivot;
			break;
		}
		l->first = pivot + 1;
	}
	l->node = node_word(l, node, 1 + pivots + i);
	if (type != MAPLE_LEAF)
		return STEP_MORE;
	l->vma = l->node;
	return STEP_DONE;
}

/* One level of the red-black tree, keeping the first mapping that ends past the address. */
__noinline int rbtree_step(__u32 slot)
{
	struct scratch *s = scratch_at(slot);

	if (!s || !bpf_core_field_exists(struct mm_struct, mm_rb))
		return STEP_TORN;
	struct lookup *l = &s->lookup;
	struct rb_node *node = (struct rb_node *)l->node;
	struct vm_area_struct *vma = CORE_CONTAINER(node, struct vm_area_struct, vm_rb);

	if (node && READ(vma, vm_end) <= l->address) {
		l->first = (__u64)vma;
		l->node = (__u64)READ(node, rb_right);
		return STEP_MORE;
	}
	if (node) {
		l->vma = (__u64)vma;
		l->node = (__u64)READ(node, rb_left);
		return STEP_MORE;
	}
	/* A rotation can hide a subtree. Then the list does not join the two neighbours. */
	struct vm_area_struct *below = (struct vm_area_struct *)l->first;

	vma = (struct vm_area_struct *)l->vma;
	if ((vma && READ(vma, vm_prev) != below) || (below && READ(below, vm_next) != vma))
		return STEP_TORN;
	l->first = vma ? READ(vma, vm_start) : ~0ULL;
	if (l->first > l->address) {
		l->last = l->first - 1;
		l->vma = 0;
	} else {
		l->last = READ(vma, vm_end) - 1;
	}
	return STEP_DONE;
}

/* Leaves in the slot's lookup the mapping or the gap at `address`, and where it ends. */
__noinline int find_vma(__u32 slot, __u64 mm_address, __u64 address)
{
	struct mm_struct *mm = (struct mm_struct *)mm_address;
	struct scratch *s = scratch_at(slot);
	int result;

	if (!s)
		return STEP_TORN;
	struct lookup *l = &s->lookup;

	l->address = address;
	l->first = l->vma = 0;
	l->last = ~0ULL;
	if (bpf_core_field_exists(struct mm_struct, mm_rb)) {
		l->node = (__u64)READ(mm, mm_rb.rb_node);
		result = REPEAT(48, rbtree_step(slot));
	} else {
		l->node = (__u64)READ(mm, mm_mt.ma_root);
		result = l->node ? REPEAT(12, maple_step(slot)) : STEP_DONE;
	}
	struct vm_area_struct *vma = (struct vm_area_struct *)l->vma;

	if (result != STEP_DONE || l->last < address || (vma && READ(vma, vm_mm) != mm))
		return STEP_TORN;
	return STEP_DONE;
}
