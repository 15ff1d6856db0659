/* The pass over all tasks that finds long waits; waits.h says why. */
#pragma once

#include "waits.h"

#define LONG_WAIT_NS 50000000

/* Set by user space for each pass. For the first: when the timing began. */
__u64 blocked_since_ns;
bool last_pass;

/* One pass runs at a time. */
static union {
	struct wire_sample sample;
	__u8 room[sizeof(struct wire_sample) + KERNEL_BYTES];
} found;

static __always_inline bool was_blocked_from_the_start(const struct task_struct *task)
{
	struct wire_cpu *cpu = bpf_map_lookup_elem(&cpus, &(__u32){ READ(task, wake_cpu) });
	__u32 of_process = marks_of(READ(task, tgid));
	bool sampled = settings.filter == WIRE_FILTER_CGROUP
			       ? of_process & WIRE_MARK_FOLLOW
			       : (of_process & WIRE_MARK_SAMPLE) ||
					 (marks_of(READ(task, pid)) & WIRE_MARK_THREAD);

	return blocked_since_ns && (sampled || settings.filter == WIRE_FILTER_NONE) && cpu &&
	       cpu->is_recording && has_timed_waits(task) && wants_to_sleep(task) &&
	       !BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/* All of a sample but the bytes of the user stack, which only user space can read. */
__noinline int describe_blocked(__u64 task_address, __u64 start_ns)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct wire_sample *sample = &found.sample;
	struct saved_regs regs;

	begin_sample(sample, task, settings.wait_counter, 1);
	sample->header.flags |= WIRE_OFF_CPU;
	sample->header.time_ns = start_ns;
	sample->cpu = READ(task, wake_cpu);
	if (!read_user_regs(sample, task, &regs, true))
		return 0;
	sample->start_stack = READ(task, mm, start_stack);
	sample->thread_pointer = READ(task, thread.fsbase);
	sample->thread_stack = thread_stack_of(task, sample->header.space);
	sample->copies[0].address = regs.sp - RED_ZONE;
	sample->copies[0].size =
		RED_ZONE + ((__u32)live_stack_size(task_address, regs.sp, sample->start_stack,
						   sample->thread_stack) &
			    ~SIZE_IS_GUESSED);
	return 0;
}

SEC("iter/task")
int wait_search(struct bpf_iter__task *context)
{
	struct task_struct *typed = context->task;
	struct wire_cpu *cpu = this_cpu();
	__u64 address = (__u64)typed;

	if (!typed || !cpu)
		return 0;
	struct task_struct *task = (struct task_struct *)read_word(&address);
	struct wait *wait = wait_of(task);
	__u64 now = clock_ns();

	if (!wait && was_blocked_from_the_start(task)) {
		__sync_fetch_and_add(&cpu->waits, 1);
		wait = begin_wait(NULL, task, blocked_since_ns, cpu);
	}
	if (last_pass && settings.times_queues)
		leave_queue((__u64)task);
	if (!wait || !is_under_way(wait, task) || !wants_to_sleep(task)) {
		if (last_pass)
			end_unseen(wait, task, READ(task, nvcsw), cpu);
		return 0;
	}
	__u64 start_ns = wait->start_ns;

	if (last_pass)
		time_wait(wait, now);
	if (wait->claimed && (last_pass || now - wait->charged_ns > CHARGE_INTERVAL_NS)) {
		wait->charged_ns = now;
		send_wait((__u64)task, start_ns, 0, 0, 0);
	}
	if (wait->claimed || (!last_pass && !blocked_since_ns && start_ns + LONG_WAIT_NS > now))
		return 0;
	if (wait->copied) {
		claim_wait((__u64)task, start_ns, 0);
		return 0;
	}
	describe_blocked((__u64)task, start_ns);
	long size = bpf_get_task_stack(typed, found.sample.data, KERNEL_BYTES, 0);

	found.sample.kernel_frames = size > 0 ? size / sizeof(__u64) : 0;
	bpf_seq_write(context->meta->seq, &found, sizeof(found));
	return 0;
}
