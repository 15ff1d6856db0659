/*
 * The source of mapping events that other system calls never reach. Its hook runs just before an
 * address space's lock is dropped, so one reading of the tree is enough. A call that only removes
 * mappings may by then hold the lock as a reader.
 *
 * The hook does not say what changed. The call's arguments do, except where the kernel chose the
 * address; a second hook notes that.
 */
#pragma once

#include "copies.h"
#include "syscalls.h"

#define CODE_SIZE_SLOTS 16384
#define PLACE_SLOTS 16384

/* By address space: a digest of how much code it had when it was last written. */
static __u64 code_sizes[CODE_SIZE_SLOTS];

/* By tid. One word, since threads may share a slot. */
static union chosen_place {
	__u64 word;
	struct {
		__u64 page : 44, owner : 19, is_padded : 1;
	};
} chosen_places[PLACE_SLOTS];

static __always_inline bool may_add_code(enum call call, const __u64 *a)
{
	if (call == CALL_MMAP || call == CALL_MPROTECT)
		return (a[2] & PROT_EXEC) || all_is_code();
	return call == CALL_BRK ? all_is_code() : call != CALL_REMOVE;
}

/* A place that was noted for a call whose event was lost must not serve the next. */
static __always_inline __u32 owner_of(__u32 tid, const __u64 *a)
{
	return wire_mix(wire_mix(wire_mix(0, tid), a[0]), a[1]) >> 45;
}

SEC("raw_tp/vm_unmapped_area")
int on_place_chosen(__u64 *args)
{
	const struct saved_regs *regs = user_regs_of(current_task());
	const struct vm_unmapped_area_info *wanted = (void *)args[1];
	__u64 a[CALL_ARGUMENTS];
	bool compat = false;
	enum call call = call_of(read_word(&regs->orig_ax), &compat);

	call = read_arguments(call, regs, compat, a);
	if ((call != CALL_MMAP && call != CALL_MREMAP) || !may_add_code(call, a) ||
	    IS_ERROR(args[0]))
		return 0;
	__u32 tid = bpf_get_current_pid_tgid();
	/* For huge pages the kernel asks for more, and then picks an aligned part of it. */
	union chosen_place place = {
		.page = args[0] / WIRE_PAGE_SIZE,
		.owner = owner_of(tid, a),
		.is_padded = READ(wanted, length) > page_end(a[call == CALL_MMAP ? 1 : 2]),
	};

	chosen_places[tid % PLACE_SLOTS].word = place.word;
	return 0;
}

/* 0 if the kernel chose none: it took the caller's hint, or failed, or skipped that hook. */
static __always_inline __u64 take_chosen_place(const __u64 *a, __u64 *length)
{
	__u32 tid = bpf_get_current_pid_tgid();
	union chosen_place place = { *(volatile __u64 *)&chosen_places[tid % PLACE_SLOTS].word };

	if (!place.word || place.owner != owner_of(tid, a))
		return 0;
	chosen_places[tid % PLACE_SLOTS].word = 0;
	*length += place.is_padded ? HUGE_PAGE_SIZE : 0;
	return (__u64)place.page * WIRE_PAGE_SIZE;
}

/* The kernel counts the pages of code, except for writable ones. A reader must not note the count.
 */
static __always_inline bool has_same_code(const struct mm_struct *mm, bool is_writer)
{
	__u64 space = READ(mm, context.ctx_id), *known = &code_sizes[space % CODE_SIZE_SLOTS];
	__u64 digest = wire_mix(wire_mix(wire_mix(0, space), epoch_of(space)), READ(mm, exec_vm));

	if (*known == digest)
		return !has_uncounted_code[space % UNCOUNTED_CODE_SLOTS];
	if (is_writer)
		*known = digest;
	return false;
}

__noinline int is_unmapped(__u64 mm, __u64 address)
{
	__u32 slot = claim_scratch();
	const struct scratch *s = scratch_at(slot);
	bool is_mapped = s && find_vma(slot, mm, address) == STEP_DONE && s->lookup.vma;

	release_scratch(slot);
	return !is_mapped;
}

/* What the call will return, as far as report_call needs it; or 0 if it could be any address. */
static __always_inline __u64 foresee_result(const struct mm_struct *mm, enum call call, __u64 *a)
{
	if (call == CALL_BRK)
		return READ(mm, brk);
	if (call == CALL_ARCH_PRCTL)
		return READ(mm, context.vdso_image, size) ?: WIRE_PAGE_SIZE;
	if (call == CALL_MMAP && !(a[3] & MAP_FIXED))
		return take_chosen_place(a, &a[1]);
	if (call != CALL_MREMAP || (a[3] & MREMAP_FIXED))
		return -1ULL;
	__u64 place = take_chosen_place(a, &a[2]);

	return place || (a[3] & MREMAP_DONTUNMAP) || !a[1] || is_unmapped((__u64)mm, a[0]) ? place
											   : a[0];
}

static __always_inline void before_release(const __u64 *args)
{
	struct task_struct *task = current_task();
	const struct saved_regs *regs = user_regs_of(task);
	const struct mm_struct *mm = READ(task, mm);
	__u64 a[CALL_ARGUMENTS];
	bool compat = false;
	enum call call = call_of(read_word(&regs->orig_ax), &compat);

	if ((__u64)mm != args[0])
		return;
	bool is_writer = is_write_locked(&mm->mmap_lock);

	if (!is_writer && call != CALL_REMOVE && call != CALL_BRK && call != CALL_MREMAP)
		return;
	bool is_same = has_same_code(mm, is_writer);

	call = read_arguments(call, regs, compat, a);
	if (call == CALL_NONE ||
	    (!may_add_code(call, a) && (is_same || (call == CALL_MMAP && !(a[3] & MAP_FIXED)))))
		return;
	if (!is_writer && call == CALL_MREMAP)
		call = CALL_REMOVE;
	__u64 result = foresee_result(mm, call, a);

	report_call(result ? call : CALL_ANYWHERE, a, result);
}

HOOK_COPIES("raw_tp/mmap_lock_released", on_lock_release, before_release(args), true,
	    after_unread_call(read_word(&user_regs_of(current_task())->orig_ax)))
