/*
 * Allocations, sampled by their bytes. A block of at least the mean gap is always taken; a smaller
 * one with a chance in proportion to its size, and it then counts as a whole gap. The choice is
 * made on entry. Where the kernel has sessions (6.13), only a chosen call then pays for a return
 * probe.
 */
#pragma once

#include "sampler.h"

#define HEAP_THREAD_SLOTS 16384
#define MAX_WRAPPER_FRAME 256
#define MAX_BLOCK (1ULL << 40) /* more cannot succeed */
#define SKIP_RETURN 1

struct heap_thread {
	__u64 tid;
	__u64 outer_sp, outer_return, outer_call; /* of the last call, if it may make another */
	__u64 sp, size, result_place; /* of a chosen call that has not returned */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct heap_thread);
} heap_threads SEC(".maps");

/* The sampled blocks that have not been freed. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, struct wire_block);
	__type(value, __u8);
} blocks SEC(".maps");

static __always_inline struct heap_thread *heap_thread(void)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct heap_thread *thread =
		bpf_map_lookup_elem(&heap_threads, &(__u32){ tid % HEAP_THREAD_SLOTS });

	if (thread && thread->tid != tid)
		*thread = (struct heap_thread){ .tid = tid };
	return thread;
}

/* If the record is lost, user space finds out from the table. */
__noinline int release_block(__u64 address)
{
	struct wire_block block = { space_of(current_task()), address };
	struct wire_range record = { .start = address };

	if (!bpf_map_lookup_elem(&blocks, &block) || bpf_map_delete_elem(&blocks, &block))
		return 0;
	fill_header(&record.header, current_task(), WIRE_FREE, 0);
	return ring_has_spare(sizeof(record)) && send(&record, sizeof(record), false);
}

/* Such as calloc calling malloc. A return probe has put the start of a page in the outer frame. */
static __always_inline bool is_nested(const struct heap_thread *thread, __u64 call, __u64 sp)
{
	if (!thread->outer_call || thread->outer_sp - sp >= MAX_WRAPPER_FRAME ||
	    (call == thread->outer_call && sp == thread->outer_sp))
		return false;
	__u64 word = read_user_word(thread->outer_sp);

	return word && (word == thread->outer_return || word % WIRE_PAGE_SIZE == 0);
}

/* True if the call is chosen, and its result must be seen. */
__noinline int enter_allocator(__u64 call, __u64 sp, __u64 first, __u64 second, __u64 third)
{
	if (call == WIRE_RELEASE || call == WIRE_REALLOC)
		release_block(first);
	struct heap_thread *thread = heap_thread();

	if (!thread || call == WIRE_RELEASE)
		return false;
	/* A chosen `new` may have jumped here, and will then not reach an exit of its own. */
	if (is_nested(thread, call, sp))
		return thread->outer_call == WIRE_THROWING_NEW && thread->sp == sp;
	__u64 size = call <= WIRE_NEW		   ? first
		     : call == WIRE_CALLOC	   ? first * second
		     : call == WIRE_POSIX_MEMALIGN ? third
						   : second;

	thread->outer_call = call == WIRE_MALLOC ? 0 : call;
	thread->outer_sp = sp;
	thread->outer_return = thread->outer_call ? read_user_word(sp) : 0;
	thread->sp = 0;
	if (size > MAX_BLOCK || bpf_get_prandom_u32() % (settings.alloc_gap ?: 1) >= size)
		return false;
	thread->sp = sp;
	thread->size = size;
	thread->result_place = call == WIRE_POSIX_MEMALIGN ? first : 0;
	return true;
}

/* True if a sample has been begun. */
__noinline int leave_allocator(__u64 sp, __u64 result)
{
	struct heap_thread *thread = heap_thread();
	struct wire_cpu *cpu = this_cpu();

	if (!thread || !cpu || thread->sp + sizeof(__u64) != sp)
		return false;
	__u64 size = thread->size ?: 1, gap = settings.alloc_gap;
	struct wire_block block = { space_of(current_task()), result };

	thread->sp = 0;
	if (thread->result_place)
		block.address = (__u32)result ? 0 : read_user_word(thread->result_place);
	struct wire_sample *sample = block.address && enter_staging_as_task(settings.alloc_counter)
					     ? staged_sample()
					     : NULL;

	if (!sample)
		return false;
	begin_sample(sample, current_task(), settings.alloc_counter, size < gap ? gap : size);
	/* Rounded at random, so that the mean is right. */
	sample->count = size < gap ? (gap + bpf_get_prandom_u32() % size) / size : 1;
	if (bpf_map_update_elem(&blocks, &block, &(__u8){ 0 }, BPF_ANY))
		__sync_fetch_and_add(&tally_of(cpu, settings.alloc_counter + 1)->ring_full, 1);
	else
		sample->detail = block.address;
	return true;
}

/* At a return instruction. It is left to a return probe if one has replaced the address. */
__noinline int leave_throwing_new(__u64 sp, __u64 result)
{
	const struct heap_thread *thread = heap_thread();

	return thread && thread->sp == sp && thread->outer_call == WIRE_THROWING_NEW &&
	       read_user_word(sp) == thread->outer_return &&
	       leave_allocator(sp + sizeof(__u64), result);
}

/* The sample is that of the instruction after the return. */
static __always_inline void complete_at_exit(void *context, struct wire_sample *sample)
{
	bool has_user = add_user_regs(false);

	sample->regs[WIRE_REG_COUNT - 1] = read_user_word(sample->regs[7]);
	sample->regs[7] += sizeof(__u64);
	complete_with_regs(context, &heap_walkers, sample, has_user);
}

SEC("uprobe")
int on_heap_call(struct saved_regs *regs)
{
	__u64 call = bpf_get_attach_cookie(regs);
	struct wire_cpu *cpu = this_cpu();

	if (!cpu || (__u16)regs->cs == USER32_CS)
		return SKIP_RETURN;
	cpu->probe_runs++;
	if (call == WIRE_NEW_EXIT) {
		struct wire_sample *sample =
			leave_throwing_new(regs->sp, regs->ax) ? staged_sample() : NULL;

		if (sample)
			complete_at_exit(regs, sample);
		return SKIP_RETURN;
	}
	if (call != WIRE_RETURN && (!settings.has_sessions || bpf_get_func_ip(regs) == regs->ip)) {
		/* A thread that is not sampled may still free the blocks of one that is. */
		if (!(cpu->is_recording && current_is_sampled()) && call != WIRE_RELEASE)
			return SKIP_RETURN;
		bool is_chosen = enter_allocator(call, regs->sp, regs->di, regs->si, regs->dx);

		return is_chosen && call != WIRE_THROWING_NEW ? 0 : SKIP_RETURN;
	}
	struct wire_sample *sample = leave_allocator(regs->sp, regs->ax) ? staged_sample() : NULL;

	if (sample)
		complete_sample(regs, &heap_walkers, sample, false);
	return 0;
}
