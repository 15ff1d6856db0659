/*
 * A thread's user registers, and where the live part of its stack ends.
 *
 * The kernel does not know where a fiber's stack ends, so it first copies 32 KiB. Once a walk has
 * found the end, the recorder tells the kernel, and later copies from that page stop there.
 */
#pragma once

#include "stream.h"

#define THREAD_STACK_SLOTS 16384
#define RED_ZONE 128
/* Above its first stack pointer a thread keeps a few words for its entry code. */
#define ENTRY_WORDS_SIZE 64
/* A stack pointer further than this below a known top is taken to be on some other stack. */
#define LARGEST_MAIN_STACK (64ULL << 20)
#define LARGEST_THREAD_STACK ((8ULL << 20) - (64ULL << 10))
/* With a size: the stack may end sooner, where a guard or the next stack's unused part begins. */
#define SIZE_IS_GUESSED (1U << 30)
/* Indexed by tid. A thread whose entry is overwritten is treated like one found running. */
struct thread_stack {
	__u64 space, top;
	__u64 tid;
};
static struct thread_stack thread_stacks[THREAD_STACK_SLOTS];

static __u64 user_regs_offset; /* in a kernel stack */

enum bpf_func_id___probe {
	BPF_FUNC_task_pt_regs___probe
};

static __always_inline const struct saved_regs *user_regs_of(const struct task_struct *task)
{
	const struct saved_regs *last =
		READ(task, stack) + KERNEL_STACK_SIZE - sizeof(struct saved_regs);

	/* The helper (5.15, dd6e10fbd9fb) takes only a typed pointer: see where it puts our own. */
	if (!bpf_core_enum_value_exists(enum bpf_func_id___probe, BPF_FUNC_task_pt_regs___probe))
		return last;
	if (!user_regs_offset) {
		__u64 own = bpf_task_pt_regs(bpf_get_current_task_btf());

		user_regs_offset = read_word(&own) - (__u64)READ(current_task(), stack);
	}
	return READ(task, stack) + user_regs_offset;
}

static __always_inline __u64 thread_stack_of(const struct task_struct *task, __u64 space)
{
	__u32 tid = READ(task, pid);
	const struct thread_stack *known = &thread_stacks[tid % THREAD_STACK_SLOTS];

	return known->tid == tid && known->space == space ? known->top : 0;
}

/* A child that was given no stack of its own goes on with its parent's. */
static __always_inline void remember_thread_stack(const struct task_struct *child,
						  const struct task_struct *parent)
{
	__u32 tid = READ(child, pid);
	__u64 top = read_word(&user_regs_of(child)->sp);

	if (top == read_word(&user_regs_of(parent)->sp))
		top = thread_stack_of(parent, space_of(parent));
	thread_stacks[tid % THREAD_STACK_SLOTS] =
		(struct thread_stack){ .space = space_of(child), .top = top, .tid = tid };
}

/* How many bytes above `sp` are worth copying from the thread's stack. */
__noinline int live_stack_size(__u64 task_address, __u64 sp, __u64 start_stack, __u64 thread_stack)
{
	struct task_struct *task = (struct task_struct *)task_address;
	/* For a thread found running: C libraries put the thread pointer just above the stack. */
	__u64 size = (thread_stack ?: READ(task, thread.fsbase)) + ENTRY_WORDS_SIZE - sp;
	bool is_main = !thread_stack && READ(task, pid) == READ(task, tgid);

	if (size < LARGEST_THREAD_STACK && !is_main)
		return size > settings.stack_limit ? size | SIZE_IS_GUESSED : size;
	if (start_stack + ENTRY_WORDS_SIZE - sp < LARGEST_MAIN_STACK)
		return start_stack + ENTRY_WORDS_SIZE - sp;
	return WIRE_UNKNOWN_STACK_COPY | SIZE_IS_GUESSED;
}

/*
 * The outermost signal frame on an alternate stack lies under the saved FPU state, whose size
 * depends on the processor. The state is aligned to 64 bytes, and the frame points to it.
 */
#define FRAME_TO_FPU_POINTER 224
#define FRAME_TO_SAVED_SP 288
#define FPU_STATE_MAX 16384

/* The distance from the alternate stack's top to its FPU state, if it is one of these 16 places. */
__noinline int find_fpu_state(__u64 top, __u64 from)
{
#pragma nounroll
	for (int i = 0; i < 16; i++) {
		__u64 place = from - i * 64, pointer = 0;

		bpf_probe_read_user(&pointer, sizeof(pointer),
				    (void *)(place - FRAME_TO_FPU_POINTER));
		if (pointer == place)
			return top - place;
	}
	return 0;
}

/* The stack pointer that the first signal on this alternate stack interrupted, or 0. */
static __always_inline __u64 interrupted_sp(__u64 top)
{
	__u64 sp = 0;

#pragma nounroll
	for (int depth = 512; depth < FPU_STATE_MAX; depth += 16 * 64) {
		__u32 found = find_fpu_state(top, (top - depth) & ~63ULL);

		if (found) {
			bpf_probe_read_user(&sp, sizeof(sp),
					    (void *)(top - found - FRAME_TO_SAVED_SP));
			break;
		}
	}
	return sp;
}
