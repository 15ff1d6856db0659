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
 * A kernel can skip our program at a wake-up. Such a wait is ended when the thread is next seen,
 * and the scheduler's own accounts tell how long it has been awake by then.
 */
#pragma once

#include "lifecycle.h"
#include "sampler.h"
#include "wait_table.h"

#define SITE_SLOTS 65536
#define BUDGET_WINDOWS 8 /* a second */
#define MAX_ODDS (1U << 20)
#define CHARGE_INTERVAL_NS 2000000000ULL

/* Microseconds: rises at once to a longer wait, and sinks slowly. */
static __u32 site_lengths[SITE_SLOTS];

static __always_inline __u64 switches_of(const struct task_struct *task)
{
	return READ(task, nvcsw) + READ(task, nivcsw);
}

static __always_inline __u64 queued_ns_of(const struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info) ? READ(task, sched_info.run_delay) : 0;
}

static __always_inline bool wants_to_sleep(const struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return READ(task, __state);
	return READ((struct task_struct___5_10 *)task, state);
}

/* Kernel threads and the profiler are left out: they only wait for work. */
static __always_inline bool can_wait(const struct task_struct *task)
{
	return !(READ(task, flags) & (PF_KTHREAD | PF_EXITING)) && wants_to_sleep(task) &&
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
	struct wait fresh = { .start_ns = start_ns,
			      .timed_ns = start_ns,
			      .charged_ns = start_ns,
			      .switches = switches_of(task),
			      .sleeps = READ(task, nvcsw),
			      .ran_ns = READ(task, se.sum_exec_runtime),
			      .queued_ns = queued_ns_of(task),
			      .space = space_of(task) };
	__u32 tid = READ(task, pid);

	__sync_fetch_and_add(&cpu->waits, 1);
	if (wait) {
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
	struct wire_cpu *cpu = this_cpu();

	fill_header(&record.header, (struct task_struct *)task, WIRE_WAIT, flags);
	if (ring_has_spare(sizeof(record)) && send(&record, sizeof(record), false))
		return true;
	if (cpu && (flags & WIRE_ENDED))
		__sync_fetch_and_add(&cpu->waits_untimed, 1);
	return false;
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

/* A factor on all odds that keeps a CPU's copies near the sampling frequency. */
static __always_inline __u64 budget_factor(struct wire_cpu *cpu, __u64 now)
{
	__u64 budget = settings.wait_hz / BUDGET_WINDOWS + 8;
	bool spent = cpu->window_copies >= budget;

	if (spent || now - cpu->window_ns > 1000000000 / BUDGET_WINDOWS) {
		if (spent && now - cpu->window_ns < 1000000000 / BUDGET_WINDOWS)
			cpu->budget_shift += cpu->budget_shift < 16;
		else if (cpu->window_copies < budget / 2)
			cpu->budget_shift -= cpu->budget_shift > 0;
		cpu->window_ns = now;
		cpu->window_copies = 0;
	}
	return 1ULL << cpu->budget_shift;
}

/* Aims at a copy for each sampling period spent blocked. A new place counts as a long one. */
static __always_inline __u64 odds_at(__u32 site, struct wire_cpu *cpu, __u64 now)
{
	__u64 period_us = 1000000 / settings.wait_hz, length_us = site_lengths[site % SITE_SLOTS];
	__u64 odds = (length_us ? period_us / length_us : 0) ?: 1;

	odds *= budget_factor(cpu, now);
	return odds < MAX_ODDS ? odds : MAX_ODDS;
}

static __always_inline __u32 site_of(const struct task_struct *task)
{
	const struct saved_regs *regs = user_regs_of(task);

	return wire_mix(wire_mix(wire_mix(0, read_word(&regs->ip)), read_word(&regs->sp)),
			read_word(&regs->di));
}

/* Not inlined: its variables and the sampler's together would pass the limit on the BPF stack. */
__noinline int begin_own_wait(__u64 now)
{
	struct task_struct *task = current_task();
	struct wait *wait = wait_of(task);
	struct wire_cpu *cpu = this_cpu();

	if (!cpu)
		return 0;
	end_unseen(wait, task, READ(task, nvcsw) - 1, cpu);
	begin_wait(wait, task, now, cpu);
	return 0;
}

SEC("raw_tp/sched_switch")
int wait_begins(__u64 *args)
{
	struct task_struct *task = current_task();
	struct wire_cpu *cpu = this_cpu();
	bool preempted = (__u8)args[0];

	if (preempted || !cpu || !cpu->times_waits || !current_is_sampled() || !can_wait(task))
		return 0;
	__u64 now = clock_ns();

	begin_own_wait(now);
	struct wait *wait = wait_of(task);
	struct wire_sample *sample = staged_sample();

	if (!wait || !sample)
		return 0;
	wait->site = site_of(task);
	__u64 odds = odds_at(wait->site, cpu, now);

	if (bpf_get_prandom_u32() % odds)
		return 0;
	cpu->window_copies++;
	begin_sample(sample, task, WIRE_OFF_CPU, odds);
	sample->header.time_ns = now;
	long size = bpf_get_stack(args, sample->data, KERNEL_BYTES, 0);

	sample->kernel_frames = size > 0 ? size / sizeof(__u64) : 0;
	if (add_user_regs(true)) {
		add_user_stack();
		hand_to_walker(args, &wait_walkers, sample);
	}
	wait->copied = send_sample(sample, cpu);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int wait_ends(__u64 *args)
{
	struct task_struct *task = ARGUMENT(struct task_struct *, args, 0);
	struct wait *wait = wait_of(task);

	if (!wait || !is_under_way(wait, task))
		return 0;
	__u64 length_us = end_wait(wait, task) / 1000 + 1;
	__u32 *typical = &site_lengths[wait->site % SITE_SLOTS], sunk = *typical - *typical / 16;

	*typical = length_us > 1000000 ? 1000000 : length_us > sunk ? length_us : sunk;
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
