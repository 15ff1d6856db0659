/*
 * Decodes a system call into the ranges that it may have changed. mappings.h does the rest, so
 * every source of mapping events yields the same stream.
 */
#pragma once

#include "mappings.h"
#include "stack.h"
#include "target.h"

#define PROT_EXEC 0x4
#define PROT_GROWSDOWN 0x1000000
#define MAP_FIXED 0x10
#define MREMAP_FIXED 0x2
#define MREMAP_DONTUNMAP 0x4
#define ARCH_MAP_VDSO_X32 0x2001
#define ARCH_MAP_VDSO_64 0x2003
#define HUGE_PAGE_SIZE (2 << 20)
#define X32_BIT 0x40000000

enum call {
	CALL_NONE,
	CALL_MMAP,
	CALL_OLD_MMAP, /* its arguments are in memory */
	CALL_REMOVE,
	CALL_REORDER, /* remap_file_pages, which also has an address and a length */
	CALL_MPROTECT,
	CALL_MREMAP,
	CALL_ANYWHERE, /* such as shmat and shmdt, which do not say how long the segment is */
	CALL_IPC,
	CALL_BRK,
	CALL_ARCH_PRCTL,
};

static __always_inline __u64 page_end(__u64 address)
{
	return (address + WIRE_PAGE_SIZE - 1) & ~(WIRE_PAGE_SIZE - 1ULL);
}

static __always_inline void report_pages(__u64 start, __u64 length, __u32 options)
{
	if (start % WIRE_PAGE_SIZE || start >= USER_END || length > USER_END - start ||
	    !is_followed(current_task()))
		return;
	report_range(bpf_get_current_task(), start, page_end(start + length), options);
}

/* A range that is gone may have held huge pages, which the kernel took whole. */
static __always_inline __u32 if_huge(__u64 start, __u64 length)
{
	return start % HUGE_PAGE_SIZE == 0 && length % HUGE_PAGE_SIZE ? SCAN_WHOLE_GAP : 0;
}

static __always_inline bool all_is_code(void)
{
	return READ(current_task(), personality) & READ_IMPLIES_EXEC;
}

static __always_inline int after_mmap(__u64 address, __u64 length, __u64 prot, __u64 flags,
				      __u64 result)
{
	__u32 options = (prot & PROT_EXEC) && !IS_ERROR(result) ? SCAN_EXPECT_CODE : 0;

	/* A fixed mapping that fails may still have removed what was there. */
	if (flags & MAP_FIXED)
		report_pages(address, length,
			     IS_ERROR(result) ? if_huge(address, length) : options);
	else if (options || all_is_code())
		report_pages(result, length, options);
	return 0;
}

/* A lower break removes whatever was above it. A higher one adds code if all data is code. */
static __always_inline void after_brk(__u64 address)
{
	struct task_struct *task = current_task();
	__u64 top = page_end(address), start = top;

	if (all_is_code())
		start = READ(READ(task, mm), start_brk) & ~(WIRE_PAGE_SIZE - 1ULL);
	report_pages(start, top + 1 - start, SCAN_WHOLE_GAP);
}

#define CALL_ARGUMENTS 5

/* Gives the call that it stands for. */
static __always_inline enum call read_arguments(enum call call, const struct saved_regs *regs,
						bool compat, __u64 a[CALL_ARGUMENTS])
{
	__u32 old[4];

	a[0] = compat ? (__u32)read_word(&regs->bx) : read_word(&regs->di);
	a[1] = compat ? (__u32)read_word(&regs->cx) : read_word(&regs->si);
	a[2] = compat ? (__u32)read_word(&regs->dx) : read_word(&regs->dx);
	a[3] = compat ? (__u32)read_word(&regs->si) : read_word(&regs->r10);
	a[4] = compat ? (__u32)read_word(&regs->di) : read_word(&regs->r8);
	if (call == CALL_IPC && ((__u16)a[0] == 21 || (__u16)a[0] == 22))
		return CALL_ANYWHERE;
	if (call != CALL_OLD_MMAP || bpf_probe_read_user(old, sizeof(old), (void *)a[0]))
		return call;
#pragma unroll
	for (int i = 0; i < 4; i++)
		a[i] = old[i];
	return CALL_MMAP;
}

static __always_inline void report_call(enum call call, const __u64 a[CALL_ARGUMENTS], __u64 result)
{
	if (call == CALL_MMAP) {
		after_mmap(a[0], a[1], a[2], a[3], result);
	} else if (call == CALL_ANYWHERE || (call == CALL_MPROTECT && (a[2] & PROT_GROWSDOWN))) {
		report_pages(0, USER_END, 0);
	} else if (call == CALL_MPROTECT) {
		report_pages(a[0], a[1], (a[2] & PROT_EXEC) && !result ? SCAN_EXPECT_CODE : 0);
	} else if (call == CALL_REMOVE || call == CALL_REORDER) {
		report_pages(a[0], a[1], 0);
	} else if (call == CALL_MREMAP) {
		/* The new place first: user space lets go of a file that nothing maps. */
		report_pages(a[3] & MREMAP_FIXED ? a[4] : result, a[2], 0);
		if (result != a[0] || a[2] < a[1])
			report_pages(a[0], a[1], if_huge(a[0], a[1]));
	} else if (call == CALL_BRK && a[0] && result == a[0]) {
		after_brk(result);
	} else if (call == CALL_ARCH_PRCTL && (__u32)a[0] >= ARCH_MAP_VDSO_X32 &&
		   (__u32)a[0] <= ARCH_MAP_VDSO_64 && !IS_ERROR(result)) {
		report_pages((__u64)READ(READ(current_task(), mm), context.vdso), result, 0);
	}
}

static __always_inline enum call call_64(__u32 number)
{
	switch (number & ~X32_BIT) {
	case 9:
		return CALL_MMAP;
	case 10:
	case 329:
		return CALL_MPROTECT;
	case 11:
		return CALL_REMOVE;
	case 216:
		return CALL_REORDER;
	case 12:
		return CALL_BRK;
	case 158:
		return CALL_ARCH_PRCTL;
	case 25:
		return CALL_MREMAP;
	case 30:
	case 67:
		return CALL_ANYWHERE;
	default:
		return CALL_NONE;
	}
}

static __always_inline enum call call_32(__u32 number)
{
	switch (number) {
	case 90:
		return CALL_OLD_MMAP;
	case 192:
		return CALL_MMAP;
	case 125:
	case 380:
		return CALL_MPROTECT;
	case 91:
		return CALL_REMOVE;
	case 257:
		return CALL_REORDER;
	case 163:
		return CALL_MREMAP;
	case 397:
	case 398:
		return CALL_ANYWHERE;
	case 45:
		return CALL_BRK;
	case 117:
		return CALL_IPC;
	default:
		return CALL_NONE;
	}
}

static __always_inline enum call call_of(__u32 number, bool *compat)
{
	if (call_64(number) == CALL_NONE && call_32(number) == CALL_NONE)
		return CALL_NONE;
	*compat = READ(current_task(), thread_info.status) & TS_COMPAT;
	return *compat ? call_32(number) : call_64(number);
}

/* Most calls change no mapping, and one that does then costs only its own process its names. */
static __always_inline void after_unread_call(__u32 number)
{
	struct wire_header header;
	bool compat;

	if (call_of(number, &compat) == CALL_NONE || !is_followed(current_task()))
		return;
	fill_header(&header, current_task(), WIRE_UNSURE, 0);
	give_up(&header, false);
}
