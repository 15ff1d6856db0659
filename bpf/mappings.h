/*
 * Mapping events tell what a range holds now, not what a system call asked for.
 *
 * A hook may run after the kernel has dropped the address space's lock, so another thread may
 * already have reused the range, and may have told the ring so. An event made from the call's
 * arguments would undo that. So each stretch of the range (a gap and the code after it) is read,
 * sent, and, if other threads exist, read again: when both readings agree, the events were true at
 * their place in the ring, and any later change sends its own after them. Failed and half-done
 * calls need no special case, and a snapshot is the same operation, asked for by user space, so it
 * cannot overtake a live event.
 *
 * When the readings keep disagreeing or the range has too many mappings, the epoch rises, as it
 * does for a lost event, and user space reads the process again.
 */
#pragma once

#include "file.h"
#include "interpreter_files.h"
#include "stream.h"
#include "vma.h"

#define SCAN_ATTEMPTS 64
#define SEEN_SLOTS 4096
#define UNCOUNTED_CODE_SLOTS 65536

enum scan_option {
	SCAN_FOUND = WIRE_FOUND,
	SCAN_NO_GAPS = 1 << 1, /* the consumer has nothing there to remove */
	SCAN_PRIVATE = 1 << 2, /* no other thread can change the space */
	SCAN_EXPECT_CODE = 1 << 3, /* the call has just made the whole range executable */
	SCAN_WHOLE_GAP = 1 << 4, /* the call does not say how far it has removed */
};

__u32 files_seen[SEEN_SLOTS];
/* By address space, for good: it has had code that the kernel counts as data. */
static bool has_uncounted_code[UNCOUNTED_CODE_SLOTS];

/* User space must open a file before it goes, so it is woken for one not seen in this second. */
static __always_inline bool is_news(const struct wire_mmap *mmap)
{
	__u64 digest = wire_file_id__key(&mmap->file);
	__u32 *seen = &files_seen[digest / 2 % SEEN_SLOTS];
	__u32 stamp = (digest >> 32) + (mmap->range.header.time_ns >> 30);
	bool news = *seen != stamp;

	*seen = stamp;
	return news;
}

__noinline int send_gap(__u32 slot)
{
	struct scratch *s = scratch_at(slot);

	if (!s || s->scan.start >= s->scan.at || (s->scan.options & SCAN_NO_GAPS))
		return STEP_MORE;
	struct wire_range *range = &s->mmap.range;

	range->header.kind = WIRE_MUNMAP;
	range->header.flags = s->scan.options & SCAN_FOUND;
	range->start = s->scan.start;
	range->end = s->scan.at;
	return send(range, sizeof(*range), false) ? STEP_MORE : STEP_FULL;
}

/* The kernel's own mappings have operations but no file. */
static __always_inline int describe_fileless(struct scratch *s, const struct vm_area_struct *vma)
{
	struct vm_special_mapping *special = READ(vma, vm_private_data);
	struct mm_struct *mm = (struct mm_struct *)s->lookup.mm;

	if (!READ(vma, vm_ops) || !append_name(s, READ(special, name))) {
		s->mmap.offset = 0;
		return WIRE_ANONYMOUS;
	}
	if ((__u64)READ(mm, context.vdso) == s->lookup.first) {
		const struct vdso_image *image = READ(mm, context.vdso_image);

		s->mmap.file.inode = (__u64)image;
		s->mmap.file.size = READ(image, size);
	}
	return WIRE_SPECIAL;
}

static __always_inline int send_piece(__u32 slot, __u64 end, __u64 offset, __u64 file)
{
	struct scratch *s = scratch_at(slot);

	if (!s)
		return STEP_TORN;
	struct wire_mmap *mmap = &s->mmap;

	mmap->range.start = s->scan.at;
	mmap->range.end = end;
	mmap->offset = offset;
	mmap->vma_start = s->lookup.first;
	mmap->vma_end = s->lookup.last + 1;
	mmap->file = (struct wire_file_id){ 0 };
	mmap->mount_ns = mmap->root_depth = s->walk.length = s->walk.depth = 0;
	mmap->range.header.kind = WIRE_MMAP;
	mmap->range.header.flags =
		(s->scan.options & SCAN_FOUND) |
		(file ? describe_file(slot, file)
		      : describe_fileless(s, (struct vm_area_struct *)s->lookup.vma));
	if (file)
		note_interpreter(mmap);
	__u64 size = sizeof(*mmap) + s->walk.length;

	OPAQUE(size);
	if (size > sizeof(s->room))
		return STEP_TORN;
	return send(mmap, size, file && is_news(mmap)) ? STEP_MORE : STEP_FULL;
}

/* An executable mapping, cut to the range. */
static __always_inline int scan_code(__u32 slot, struct scratch *s, __u64 end)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)s->lookup.vma;
	struct file *file = READ(vma, vm_file);
	__u64 offset = READ(vma, vm_pgoff) * WIRE_PAGE_SIZE + s->scan.at - s->lookup.first;

	s->scan.digest = wire_mix(wire_mix(s->scan.digest, s->scan.at), end);
	if (file) {
		/* Halfway through a split or a merge, the tree and the mapping disagree. */
		if (READ(vma, vm_start) != s->lookup.first)
			return STEP_TORN;
		s->scan.digest =
			wire_mix(wire_mix(s->scan.digest, offset), (__u64)READ(file, f_inode));
	}
	if (s->scan.checking)
		return STEP_MORE;
	int result = send_gap(slot);

	return result == STEP_MORE ? send_piece(slot, end, offset, (__u64)file) : result;
}

/* Reads one mapping or one gap. STEP_DONE if that ends a stretch, which has then been sent. */
static __always_inline int scan_entry(__u32 slot, struct scratch *s)
{
	if (find_vma(slot, s->lookup.mm, s->scan.at) != STEP_DONE)
		return STEP_TORN;
	struct mm_struct *mm = (struct mm_struct *)s->lookup.mm;
	struct vm_area_struct *vma = (struct vm_area_struct *)s->lookup.vma;
	__u64 flags = vma ? READ(vma, vm_flags) : 0;
	/* The kernel rounds a call's length up to whole huge pages. */
	bool goes_on = vma ? flags & VM_HUGETLB : s->scan.options & SCAN_WHOLE_GAP;

	if (goes_on && !s->scan.checking && s->lookup.last >= s->scan.end)
		s->scan.end = s->lookup.last < USER_END ? s->lookup.last + 1 : USER_END;
	__u64 limit = s->scan.checking ? s->scan.sent_end : s->scan.end;
	__u64 end = s->lookup.last < limit ? s->lookup.last + 1 : limit;

	if (flags & VM_EXEC) {
		if (flags & (VM_WRITE | VM_GROWSDOWN))
			has_uncounted_code[s->mmap.range.header.space % UNCOUNTED_CODE_SLOTS] =
				true;
		int result = scan_code(slot, s, end);

		s->scan.at = end;
		return result == STEP_MORE ? STEP_DONE : result;
	}
	/* While a neighbour is split off, the red-black tree shows a gap that no event will fill.
	 */
	if (!vma && (s->scan.options & (SCAN_EXPECT_CODE | SCAN_WHOLE_GAP)) &&
	    !settings.hooks_lock && bpf_core_field_exists(mm->mm_rb) &&
	    is_write_locked(&mm->mmap_lock))
		return STEP_TORN;
	s->scan.at = end;
	if (end < limit)
		return STEP_MORE;
	return s->scan.checking || send_gap(slot) == STEP_MORE ? STEP_DONE : STEP_FULL;
}

static __always_inline void rewind_stretch(struct scan *scan, bool checking)
{
	scan->sent_end = scan->at;
	scan->sent_digest = scan->digest;
	scan->at = scan->start;
	scan->digest = 0;
	scan->checking = checking;
}

__noinline int scan_step(__u32 slot)
{
	struct scratch *s = scratch_at(slot);

	if (!s)
		return STEP_TORN;
	struct scan *scan = &s->scan;
	int result = scan_entry(slot, s);

	if (result == STEP_MORE || result == STEP_FULL)
		return result;
	if (result == STEP_TORN || (scan->checking && scan->digest != scan->sent_digest)) {
		/* The next attempt must also undo what this one sent. */
		scan->options &= ~SCAN_NO_GAPS;
		rewind_stretch(scan, false);
		return ++scan->attempts < SCAN_ATTEMPTS ? STEP_MORE : STEP_TORN;
	}
	if (!scan->checking && !(scan->options & SCAN_PRIVATE)) {
		rewind_stretch(scan, true);
		return STEP_MORE;
	}
	scan->start = scan->at;
	scan->attempts = 0;
	rewind_stretch(scan, false);
	return scan->at < scan->end ? STEP_MORE : STEP_DONE;
}

__noinline int scan_steps(__u32 slot)
{
	return REPEAT(128, scan_step(slot));
}

/* At most 8192 readings of a mapping or a gap. */
__noinline int scan_range(__u32 slot)
{
	return REPEAT(64, scan_steps(slot));
}

/* Has user space read the process again. */
static __always_inline void give_up(struct wire_header *unsure, bool ring_is_full)
{
	lose_event(unsure->space, !ring_is_full);
	unsure->epoch = epoch_of(unsure->space);
	if (!ring_is_full)
		send(unsure, sizeof(*unsure), true);
}

/* Tells the ring what is executable between two addresses of the task. */
__noinline int report_range(__u64 task_address, __u64 start, __u64 end, __u32 options)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct mm_struct *mm = READ(task, mm);
	struct wire_header header;

	if (!mm || start >= end)
		return WIRE_NO;
	fill_header(&header, task, WIRE_UNSURE, options & SCAN_FOUND);
	/* A query runs in another process, so the task may have replaced its mm just now. */
	header.space = READ(mm, context.ctx_id);
	if (!(options & SCAN_FOUND) && (settings.hooks_lock || READ(mm, mm_users.counter) == 1))
		options |= SCAN_PRIVATE;

	__u32 slot = claim_scratch();
	struct scratch *s = scratch_at(slot);
	int result = STEP_FULL;

	if (s) {
		s->mmap.range.header = header;
		s->lookup.mm = (__u64)mm;
		s->scan = (struct scan){ .task = task_address,
					 .start = start,
					 .at = start,
					 .end = end,
					 .options = options };
		result = scan_range(slot);
		release_scratch(slot);
	}
	if (result == STEP_DONE || READ(task, mm) != mm)
		return WIRE_YES;
	give_up(&header, result == STEP_FULL);
	return WIRE_YES;
}
