/*
 * A thread of a Go program moves between two stacks: a goroutine's and the scheduler's, on which
 * the garbage collector and C code run too. A call chain may cross from either to the other, so
 * both are copied. The fields read here have had these places since Go 1.5, but for `curg`.
 */
#pragma once

#include "tls.h"

/* The start of runtime.g. */
struct go_stack {
	__u64 low, high;
	__u64 unused[4];
	__u64 thread; /* a runtime.m, which starts with its scheduler's runtime.g */
	__u64 saved_sp;
};

#define GO_MAX_TLS_ALIGNMENT 64
#define GO_CURG_FIRST 184
#define GO_CURG_LAST 200
/* Without cgo, the thread pointer points into the runtime.m. */
#define GO_TLS_WITHIN 256
/* Go calls the vDSO on the scheduler's stack without noting where it left the goroutine's. */
#define GO_UNSAVED_COPY (64ULL << 10)

struct go_thread {
	struct go_stack scheduler, goroutine; /* the second is zeroed if none is running */
	bool is_saved; /* the runtime knows that it has left the goroutine */
	bool owns_stack; /* no C library made the thread, so nothing lies above the scheduler */
};

static __always_inline bool read_go_stack(__u64 g, struct go_stack *stack)
{
	return g >= WIRE_PAGE_SIZE && g < USER_END && g % 8 == 0 &&
	       !bpf_probe_read_user(stack, sizeof(*stack), (void *)g) && stack->low < stack->high &&
	       stack->high < USER_END && stack->thread;
}

static __always_inline bool go_stack_holds(const struct go_stack *stack, __u64 sp)
{
	return sp >= stack->low && sp < stack->high;
}

/*
 * An executable keeps the running runtime.g in its first thread-local word that starts as zero.
 * Without C variables that is the only one. With them, how it is aligned is not known.
 */
__noinline int find_go_slot(__u64 thread_pointer, __u64 space)
{
	struct tls_block tls = executables_tls(space);
	struct go_stack stack;
	__u32 tried = 0;

#pragma nounroll
	for (__u32 alignment = 8; alignment <= GO_MAX_TLS_ALIGNMENT; alignment *= 2) {
		__u32 below = (tls.size ?: 8) - ((tls.initialized + alignment - 1) & -alignment);

		if (below != tried && (int)below > 0 &&
		    read_go_stack(read_user_word(thread_pointer - below), &stack))
			return below;
		if (alignment >= tls.alignment)
			break;
		tried = below;
	}
	return 0;
}

static __always_inline bool find_go_thread(__u64 thread_pointer, __u64 space, struct go_thread *go)
{
	look_up_tls(space);
	__u32 below = thread_pointer ? find_go_slot(thread_pointer, space) : 0;
	__u64 running = below ? read_user_word(thread_pointer - below) : 0;

	if (!read_go_stack(running, &go->goroutine))
		return false;
	__u64 thread = go->goroutine.thread, scheduler = read_user_word(thread);

	if (!read_go_stack(scheduler, &go->scheduler) || go->scheduler.thread != thread)
		return false;
	go->owns_stack = thread_pointer - thread < GO_TLS_WITHIN;
#pragma nounroll
	for (int at = GO_CURG_FIRST; at <= GO_CURG_LAST; at += 8) {
		__u64 g = read_user_word(thread + at);

		go->is_saved = g != running;
		if (g != scheduler && read_go_stack(g, &go->goroutine) &&
		    go->goroutine.thread == thread)
			return true;
	}
	go->goroutine = (struct go_stack){ 0 };
	return true;
}
