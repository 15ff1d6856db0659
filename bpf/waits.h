/*
 * Time spent blocked: from the switch that takes a thread off its CPU to its wake-up.
 *
 * Every wait is timed, but a stack can be copied only as the wait begins, before its length is
 * known. So a copy is made with odds of one in N and the wait then counts N times, which leaves
 * every stack's expected total right. N follows how long waits at that place have lately been, and
 * rises further when a CPU passes its budget of copies.
 *
 * A wait that turns out long must not be left to chance. User space looks for those ten times a
 * second, copies their stacks from outside, and claims them; a claimed wait counts once. The same
 * pass finds the threads that were blocked before the recording began.
 *
 * With --wall, a wait goes on in the run queue until the thread has a CPU, and a thread that is
 * preempted begins one there. The same copy serves both parts.
 *
 * A kernel can skip our program at a wake-up. Such a wait is ended when the thread is next seen,
 * and the scheduler's own accounts tell how long it has been awake by then.
 */
#pragma once

#include "lifecycle.h"
#include "sampler.h"
#include "wait_table.h"

#define SITE_SLOTS 65536
#define MAX_ODDS (1U << 20)
#define CHARGE_INTERVAL_NS 2000000000ULL

/* Microseconds: rises at once to a longer wait, and sinks slowly. */
static __u32 site_lengths[SITE_SLOTS];

static __always_inline __u64 switches_of(const struct task_struct *task)
{
	return READ(task, nvcsw) + READ(task, nivcsw);
}

static __always_inline bool wants_to_sleep(const struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return READ(task, __state);
	return READ((struct task_struct___5_10 *)task, state);
}

/* Kernel threads and the profiler are left out: they only wait for work. */
static __always_inline bool has_timed_waits(const struct task_struct *task)
{
	return !(READ(task, flags) & (PF_KTHREAD | PF_EXITING)) &&
	       READ(task, tgid) != (int)own_kernel_pid &&
	       local_tid((__u64)task) != WIRE_PID_OUTSIDE;
}

static __always_inline struct wait *wait_of(const struct task_struct *task)
{
	__u32 tid = READ(task, pid);

	return bpf_map_lookup_elem(&waits, &tid);
}

static __always_inline bool is_under_way(const struct wait *wait, const struct task_struct *task)
{
	return wait && !*(volatile __u32 *)&wait->ended && wait->switches == switches_of(task);
}

/* `wait` is the thread's entry, or NULL if it has none yet. */
static __always_inline struct wait *begin_wait(struct wait *wait, const struct task_struct *task,
					       __u64 start_ns, struct wire_cpu *cpu)
{
	struct wait fresh = { .odds = 1,
			      .start_ns = start_ns,
			      .timed_ns = start_ns,
			      .charged_ns = start_ns,
			      .switches = switches_of(task),
			      .sleeps = READ(task, nvcsw),
			      .ran_ns = READ(task, se.sum_exec_runtime),
			      .queued_ns = queued_ns_of(task),
			      .space = space_of(task) };
	__u32 tid = READ(task, pid);

	if (wait) {
		fresh.rough_ns[0] = wait->rough_ns[0];
		fresh.rough_ns[1] = wait->rough_ns[1];
		*wait = fresh;
		return wait;
	}
	if (bpf_map_update_elem(&waits, &tid, &fresh, BPF_NOEXIST))
		__sync_fetch_and_add(&cpu->waits_untimed, 1);
	return wait_of(task);
}

static __always_inline void time_wait(struct wait *wait, __u64 now)
{
	struct wire_cpu *cpu = this_cpu();
	__u64 from = wait->timed_ns;

	wait->timed_ns = now;
	if (cpu && now > from)
		__sync_fetch_and_add(&cpu->waited_ns, now - from);
}

/* Tells user space that the wait has lasted until `awake_ns` ago. */
__noinline int send_wait(__u64 task, __u64 start_ns, __u32 flags, __u64 cookie, __u64 awake_ns)
{
	struct wire_wait record = { .start_ns = start_ns, .awake_ns = awake_ns, .cookie = cookie };
	const struct wait *wait = wait_of((struct task_struct *)task);
	struct wire_cpu *cpu = this_cpu();

	if (wait)
		record.rough_ns = flags & WIRE_QUEUED ? wait->rough_ns[1] : wait->rough_ns[0];
	fill_header(&record.header, (struct task_struct *)task, WIRE_WAIT, flags);
	if (ring_has_spare(sizeof(record)) && send(&record, sizeof(record), false))
		return true;
	if (cpu && (flags & (WIRE_ENDED | WIRE_QUEUED)))
		__sync_fetch_and_add(&cpu->waits_untimed, 1);
	return false;
}

static __always_inline __u64 throttled_ns_of(const struct cfs_rq *queue)
{
	return bpf_core_field_exists(queue->throttled_clock_pelt_time)
		       ? READ(queue, throttled_clock_pelt_time)
		       : 0;
}

static __always_inline void enter_queue(struct wait *wait, const struct task_struct *task,
					__u64 now)
{
	wait->ready_ns = now;
	if (!bpf_core_field_exists(struct cfs_rq, throttle_count))
		return;
	const struct cfs_rq *queue = READ(task, se.cfs_rq);

	wait->queue = (__u64)queue;
	wait->throttled_ns = READ(queue, throttle_count) ? ~0ULL : throttled_ns_of(queue);
}

static __always_inline void note_length(const struct wait *wait, __u64 length_ns)
{
	__u64 length_us = length_ns / 1000 + 1;
	__u32 *typical = &site_lengths[wait->site % SITE_SLOTS], sunk = *typical - *typical / 16;

	*typical = length_us > 1000000 ? 1000000 : length_us > sunk ? length_us : sunk;
}

__noinline int leave_queue(__u64 task)
{
	struct wait *wait = wait_of((struct task_struct *)task);

	if (!wait || !wait->ready_ns)
		return 0;
	__u64 now = clock_ns(), length_ns = now > wait->ready_ns ? now - wait->ready_ns : 0;
	bool was_throttled =
		wait->throttled_ns == ~0ULL ||
		throttled_ns_of((void *)wait->queue) - wait->throttled_ns > length_ns / 2;

	wait->ready_ns = 0;
	wait->rough_ns[1] += wait->odds > 1 && !wait->claimed ? length_ns : 0;
	note_length(wait, now - wait->start_ns);
	if (wait->copied || wait->claimed)
		send_wait(task, wait->start_ns, WIRE_QUEUED | (was_throttled ? WIRE_THROTTLED : 0),
			  0, length_ns);
	return 0;
}

/* Returns how long the wait was. */
static __always_inline __u64 end_wait(struct wait *wait, const struct task_struct *task)
{
	__u64 now = clock_ns(), length_ns = now - wait->start_ns;
	__u64 awake_ns = READ(task, se.sum_exec_runtime) - wait->ran_ns;

	if (awake_ns)
		awake_ns += queued_ns_of(task) - wait->queued_ns;
	if (awake_ns > length_ns)
		awake_ns = length_ns;
	time_wait(wait, now - awake_ns);
	/* A full barrier: either this sees a claim, or the claim sees this. */
	__sync_fetch_and_add(&wait->ended, 1);
	if (wait->odds > 1 && !*(volatile __u32 *)&wait->claimed)
		wait->rough_ns[0] += length_ns - awake_ns;
	if (wait->copied || *(volatile __u32 *)&wait->claimed)
		send_wait((__u64)task, wait->start_ns, WIRE_ENDED, 0, awake_ns);
	return length_ns - awake_ns;
}

static __always_inline void lose_wait(struct wait *wait, struct wire_cpu *cpu)
{
	__sync_fetch_and_add(&wait->ended, 1);
	__sync_fetch_and_add(&cpu->waits_untimed, 1);
}

/* `sleeps` is the thread's count of them, less one that begins right now. */
static __always_inline void end_unseen(struct wait *wait, const struct task_struct *task,
				       __u64 sleeps, struct wire_cpu *cpu)
{
	if (!wait || *(volatile __u32 *)&wait->ended)
		return;
	if (sleeps == wait->sleeps && space_of(task) == wait->space)
		end_wait(wait, task);
	else
		lose_wait(wait, cpu);
}

/* Aims at a copy for each sampling period spent blocked. A new place counts as a long one. */
static __always_inline __u64 odds_at(__u32 site, struct wire_cpu *cpu, __u64 now)
{
	__u64 period_us = 1000000 / settings.wait_hz, length_us = site_lengths[site % SITE_SLOTS];
	__u64 odds = (length_us ? period_us / length_us : 0) ?: 1;

	odds *= budget_odds(&tally_of(cpu, settings.wait_counter)->budget, settings.wait_hz, now);
	return odds < MAX_ODDS ? odds : MAX_ODDS;
}

static __always_inline __u32 site_of(const struct task_struct *task)
{
	const struct saved_regs *regs = user_regs_of(task);

	return wire_mix(wire_mix(wire_mix(0, read_word(&regs->ip)), read_word(&regs->sp)),
			read_word(&regs->di));
}

/* Not inlined: its variables and the sampler's together would pass the limit on the BPF stack. */
__noinline int begin_own_wait(__u64 now, int blocks)
{
	struct task_struct *task = current_task();
	struct wait *wait = wait_of(task);
	struct wire_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	end_unseen(wait, task, READ(task, nvcsw) - (blocks != 0), cpu);
	begin_wait(wait, task, now, cpu);
	return 0;
}

/* Gives the odds against the copy, or 0 if there is to be none. */
__noinline int choose_wait(__u64 now, int blocks)
{
	struct task_struct *task = current_task();
	struct wait *wait = wait_of(task);
	struct wire_cpu *cpu = this_cpu();

	if (!wait || !cpu)
		return 0;
	wait->site = blocks ? site_of(task) : wire_mix(0, READ(task, pid));
	wait->odds = odds_at(wait->site, cpu, now);
	wait->ended = !blocks;
	if (blocks)
		__sync_fetch_and_add(&cpu->waits, 1);
	else
		enter_queue(wait, task, now);
	if (bpf_get_prandom_u32() % (wait->odds ?: 1))
		return 0;
	tally_of(cpu, settings.wait_counter)->budget.copies++;
	return wait->odds;
}

SEC("raw_tp/sched_switch")
int wait_begins(__u64 *args)
{
	struct task_struct *task = current_task();
	struct wire_cpu *cpu = this_cpu();
	bool preempted = (__u8)args[0];

	if (settings.times_queues)
		leave_queue(args[2]);
	if ((preempted && !settings.times_queues) || !cpu || !cpu->is_recording ||
	    !current_is_sampled() || !has_timed_waits(task))
		return 0;
	bool blocks = !preempted && wants_to_sleep(task);
	__u64 now = clock_ns();

	if (!blocks && !settings.times_queues)
		return 0;
	begin_own_wait(now, blocks);
	__u32 odds = choose_wait(now, blocks);
	struct wire_sample *sample =
		odds && enter_staging(settings.wait_counter) ? staged_sample() : NULL;

	if (!sample)
		return 0;
	begin_sample(sample, task, settings.wait_counter, odds);
	sample->header.flags |= WIRE_OFF_CPU;
	sample->header.time_ns = now;
	add_kernel_stack(args, sample);
	complete_sample(args, &trace_walkers, sample, true);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int wait_ends(__u64 *args)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, args, 0);
	struct wait *wait = wait_of(task);

	if (!wait || !is_under_way(wait, task))
		return 0;
	__u64 length_ns = end_wait(wait, task);

	if (settings.times_queues)
		enter_queue(wait, task, wait->timed_ns);
	else
		note_length(wait, length_ns);
	return 0;
}

/* This one runs in the waker. Of a waker that is not sampled, only the kernel's frames are taken.
 */
SEC("raw_tp/sched_waking")
int wait_is_ended_by(__u64 *args)
{
	struct task_struct *task = (struct task_struct *)args[0];
	const struct wait *wait = wait_of(task);

	if (!wait || !(wait->copied || wait->claimed) || !is_under_way(wait, task) ||
	    !enter_staging(settings.waker_counter))
		return 0;
	struct wire_sample *sample = staged_sample();

	if (!sample)
		return 0;
	begin_sample(sample, current_task(), settings.waker_counter,
		     (clock_ns() - wait->start_ns) * (wait->claimed ? 1 : wait->odds));
	sample->detail = local_tid((__u64)task);
	add_kernel_stack(args, sample);
	if (current_is_sampled()) {
		complete_sample(args, &trace_walkers, sample, true);
		return 0;
	}
	sample->header.pid = sample->header.tid = WIRE_PID_OUTSIDE;
	sample->header.space = sample->cgroup = 0;
	finish_sample();
	return 0;
}

SEC("raw_tp/sched_process_exit")
int wait_forget(__u64 *args)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct wait *wait = bpf_map_lookup_elem(&waits, &tid);
	struct wire_cpu *cpu = this_cpu();

	/* User space may have let go of the thread already. */
	if (wait && !wait->ended && cpu)
		lose_wait(wait, cpu);
	bpf_map_delete_elem(&waits, &tid);
	return 0;
}

/* `cookie` is user space's copy of the stack, made while this wait lasted. */
__noinline int claim_wait(__u64 task_address, __u64 start_ns, __u64 cookie)
{
	struct task_struct *task = (struct task_struct *)task_address;
	struct wait *wait = wait_of(task);

	if (!wait || !is_under_way(wait, task) || wait->start_ns != start_ns ||
	    !send_wait(task_address, start_ns, WIRE_CLAIMED, cookie, 0))
		return WIRE_NO;
	wait->charged_ns = clock_ns();
	__sync_fetch_and_add(&wait->claimed, 1);
	if (!is_under_way(wait, task))
		send_wait(task_address, start_ns, WIRE_ENDED, 0, 0);
	return WIRE_YES;
}
