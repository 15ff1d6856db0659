/* The sampler: kernel frames, user registers and the live part of the user stack. */
#pragma once

#include "go.h"
#include "interpreted.h"
#include "jvm.h"
#include "scratch.h"
#include "stack.h"
#include "staging.h"
#include "target.h"

#define BUDGET_WINDOWS 8 /* a second */

/* One absent page would fail a whole read, so each is read alone and holes are marked. */
__noinline int copy_page(__u32 index, __u64 end, int is_guessed)
{
	struct wire_sample *sample = staged_sample();

	if (!sample)
		return STEP_DONE;
	struct wire_stack_copy *copy = index ? &sample->copies[1] : &sample->copies[0];
	__u64 address = copy->address + copy->size, at = wire_sample__data_size(sample);
	__u64 size = WIRE_PAGE_SIZE - address % WIRE_PAGE_SIZE;
	__u64 page = address / WIRE_PAGE_SIZE - copy->address / WIRE_PAGE_SIZE, word = page / 64;

	if (address >= end)
		return STEP_DONE;
	if (size > end - address)
		size = end - address;
	OPAQUE(at);
	OPAQUE(size);
	OPAQUE(word);
	if (at > KERNEL_BYTES + settings.stack_limit || size > WIRE_PAGE_SIZE ||
	    word >= WIRE_HOLE_WORDS)
		return STEP_DONE;
	copy->size += size;
	if (!bpf_probe_read_user(sample->data + at, size, (void *)address))
		return STEP_MORE;
	copy->holes[word] |= 1ULL << page % 64;
	/* Each hole costs a fault, so two in a row are taken for the end. */
	return is_guessed && copy->holes[word] << 1 >> page % 64 & 1 ? STEP_DONE : STEP_MORE;
}

__noinline int copy_pages(__u32 index, __u64 end, int is_guessed)
{
	return REPEAT(24, copy_page(index, end, is_guessed));
}

static __always_inline __u64 copy_limit(void)
{
	const struct wire_cpu *cpu = settings.has_nmi ? this_cpu() : NULL;

	return cpu && cpu->in_nmi && cpu->copy_allowance < settings.stack_limit
		       ? cpu->copy_allowance
		       : settings.stack_limit;
}

struct wire_stack_end stack_ends[WIRE_STACK_END_SLOTS];

/* The distance to the outermost return address, if user space has found it and it is still there.
 */
__noinline int known_stack_size(__u64 space, __u64 sp)
{
	__u64 index = wire_stack_end__index(space, sp);

	OPAQUE(index);
	struct wire_stack_end end = stack_ends[index % WIRE_STACK_END_SLOTS];

	return end.slot - sp < WIRE_UNKNOWN_STACK_COPY && end.value &&
			       read_user_word(end.slot) == end.value
		       ? end.slot - sp + ENTRY_WORDS_SIZE
		       : 0;
}

/* Epilogues leave saved registers under the stack pointer, so the red zone comes too. */
__noinline int copy_stack(__u32 index, __u64 sp, __u64 size)
{
	struct wire_sample *sample = staged_sample();

	if (!sample || sp < RED_ZONE || sp >= USER_END)
		return 0;
	__u64 room = copy_limit() - sample->copies[0].size, start = sp - RED_ZONE;
	int is_guessed = size & SIZE_IS_GUESSED;

	size += RED_ZONE - is_guessed;
	if (size > room)
		size = room;
	(index ? &sample->copies[1] : &sample->copies[0])->address = start;
	return REPEAT(24, copy_pages(index, start + size, is_guessed));
}

static __always_inline void store_regs(__u64 *to, const struct saved_regs *r)
{
	const __u64 ordered[WIRE_REG_COUNT] = { r->ax,	r->dx,	r->cx,	r->bx,	r->si,	r->di,
						r->bp,	r->sp,	r->r8,	r->r9,	r->r10, r->r11,
						r->r12, r->r13, r->r14, r->r15, r->ip };

	__builtin_memcpy(to, ordered, sizeof(ordered));
}

/* The registers saved on entry to the kernel are the user's, whichever mode the sample found. */
static __always_inline bool read_user_regs(struct wire_sample *sample,
					   const struct task_struct *task, struct saved_regs *regs,
					   bool in_kernel)
{
	/* In exec the registers belong to an image that is going; io_uring workers have none. */
	if (!sample->header.space || (READ(task, flags) & PF_EXITING) ||
	    BPF_CORE_READ_BITFIELD_PROBED(task, in_execve) ||
	    bpf_probe_read_kernel(regs, sizeof(*regs), user_regs_of(task)) || (regs->cs & 3) != 3 ||
	    !regs->ip)
		return false;
	store_regs(sample->regs, regs);
	sample->header.flags |= WIRE_HAS_USER;
	if ((__u16)regs->cs == USER32_CS)
		sample->header.flags |= WIRE_32BIT;
	if (in_kernel && (long)regs->orig_ax >= 0)
		sample->header.flags |= WIRE_IN_SYSCALL;
	return true;
}

__noinline int add_user_regs(int in_kernel)
{
	struct wire_sample *sample = staged_sample();
	struct saved_regs regs;

	return sample && read_user_regs(sample, current_task(), &regs, in_kernel);
}

/* False if the thread is not Go's. `index` is the first copy that is still free. */
__noinline int add_go_stacks(__u32 index, __u64 sp)
{
	struct wire_sample *sample = staged_sample();
	struct go_thread go = { 0 };

	if (!sample || !find_go_thread(sample->thread_pointer, sample->header.space, &go))
		return false;
	bool on_goroutine = go_stack_holds(&go.goroutine, sp);
	__u64 scheduler_sp = on_goroutine ? go.scheduler.saved_sp : sp;
	__u64 goroutine_sp = on_goroutine ? sp : go.goroutine.saved_sp;
	__u64 scheduler_size =
		go.owns_stack && go_stack_holds(&go.scheduler, scheduler_sp)
			? go.scheduler.high + ENTRY_WORDS_SIZE - scheduler_sp
			: (__u32)live_stack_size(bpf_get_current_task(), scheduler_sp,
						 sample->start_stack, sample->thread_stack);

	if (!on_goroutine && !go.is_saved)
		goroutine_sp = go.goroutine.high - go.goroutine.low > GO_UNSAVED_COPY
				       ? go.goroutine.high - GO_UNSAVED_COPY
				       : go.goroutine.low + RED_ZONE;
	if (!on_goroutine)
		copy_stack(index++, scheduler_sp, scheduler_size);
	if (index < 2 && go_stack_holds(&go.goroutine, goroutine_sp))
		copy_stack(index++, goroutine_sp, go.goroutine.high - goroutine_sp);
	if (index < 2 && on_goroutine && !go.owns_stack)
		copy_stack(index, scheduler_sp, scheduler_size);
	struct go_section *section = add_section(sample, SECTION_GO, sizeof(*section));

	if (section)
		*section = (struct go_section){ go.goroutine.saved_sp, go.scheduler.saved_sp };
	return true;
}

/* Code that a JIT compiler made is in no file, and only it tells a prologue from a body. */
static __always_inline void add_code(struct wire_sample *sample)
{
	__u64 ip = sample->regs[WIRE_REG_COUNT - 1], size = WIRE_PAGE_SIZE - ip % WIRE_PAGE_SIZE;

	OPAQUE(size);
	if (!bpf_probe_read_user(sample->code, WIRE_CODE_SIZE, (void *)ip))
		sample->code_size = WIRE_CODE_SIZE;
	else if (size < WIRE_CODE_SIZE && !bpf_probe_read_user(sample->code, size, (void *)ip))
		sample->code_size = size;
}

__noinline int add_user_stack(void)
{
	struct wire_sample *sample = staged_sample();
	struct task_struct *task = current_task();

	if (!sample)
		return 0;
	__u64 sp = sample->regs[7];
	__u64 alternate = READ(task, sas_ss_sp), size = READ(task, sas_ss_size);
	__u32 index = 0;

	sample->start_stack = READ(task, mm, start_stack);
	sample->thread_stack = thread_stack_of(task, sample->header.space);
	sample->thread_pointer = READ(task, thread.fsbase);
	add_code(sample);
	if (sp - alternate < size) {
		copy_stack(index++, sp, alternate + size - sp);
		sp = interrupted_sp(alternate + size);
	}
	if (add_go_stacks(index, sp))
		return 0;
	size = (__u32)live_stack_size((__u64)task, sp, sample->start_stack, sample->thread_stack);
	if (size & SIZE_IS_GUESSED)
		size = (__u32)known_stack_size(sample->header.space, sp) ?: size;
	if (index || !(size & SIZE_IS_GUESSED) || size - SIZE_IS_GUESSED <= settings.stack_limit ||
	    settings.stack_limit <= WIRE_UNKNOWN_STACK_COPY)
		return copy_stack(index, sp, size);
	/* One huge frame may lie between, as Ruby's threads have, and a walk can step over that. */
	copy_stack(0, sp,
		   (settings.stack_limit - WIRE_STACK_TOP_COPY - 2 * RED_ZONE) | SIZE_IS_GUESSED);
	return copy_stack(1, sp + size - SIZE_IS_GUESSED - WIRE_STACK_TOP_COPY,
			  WIRE_STACK_TOP_COPY);
}

static __always_inline void begin_sample(struct wire_sample *sample, const struct task_struct *task,
					 __u32 counter, __u64 period)
{
	__builtin_memset(sample, 0, sizeof(*sample));
	fill_header(&sample->header, task, WIRE_SAMPLE, 0);
	sample->counter = counter;
	BPF_CORE_READ_STR_INTO(&sample->comm, task, comm);
	sample->cgroup = READ(task, cgroups, dfl_cgrp, kn, id);
	sample->period = period;
	sample->cpu = bpf_get_smp_processor_id();
}

/* With a precise event, the context has the address and the mode of the overflow. */
static __always_inline void begin_nmi(struct wire_sample *sample, const struct saved_regs *regs,
				      struct wire_cpu *cpu)
{
	const struct saved_regs *saved = user_regs_of(current_task());
	__u64 sp = regs->sp;
	bool from_user = (regs->cs & 3) && sp == read_word(&saved->sp);

	cpu->in_nmi = true;
	sample->exact_ip = regs->ip;
	cpu->copy_allowance = cpu->copy_allowance ?: NMI_COPY_SAVINGS;
	if (sample->header.space && !from_user &&
	    is_entering_kernel(sp, (__u64)saved, sizeof(*saved)))
		sample->header.flags |= WIRE_ENTERING;
}

/* In a tracepoint it begins with this program's own frames, which user space takes off. */
static __always_inline void add_kernel_stack(void *context, struct wire_sample *sample)
{
	long size = bpf_get_stack(context, sample->data, KERNEL_BYTES, 0);

	sample->kernel_frames = size > 0 ? size / sizeof(__u64) : 0;
}

static __always_inline void complete_with_regs(void *context, void *walkers,
					       struct wire_sample *sample, bool has_regs)
{
	if (has_regs && sample->header.pid != WIRE_PID_OUTSIDE) {
		add_user_stack();
		add_jvm_counts();
		hand_to_walker(context, walkers, sample);
	}
	finish_sample();
}

/* Adds all that is user space's, and sends the sample. A program does this last. */
static __always_inline void complete_sample(void *context, void *walkers,
					    struct wire_sample *sample, bool in_kernel)
{
	complete_with_regs(context, walkers, sample,
			   !(sample->header.flags & WIRE_ENTERING) && add_user_regs(in_kernel));
}

static __always_inline __u64 queued_ns_of(const struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info) ? READ(task, sched_info.run_delay) : 0;
}

/* The odds that keep the copies near `hz`. Each that is made must be added to `copies`. */
static __always_inline __u64 budget_odds(struct wire_budget *budget, __u64 hz, __u64 now)
{
	__u64 allowed = hz / BUDGET_WINDOWS + 8;
	bool spent = budget->copies >= allowed;

	if (spent || now - budget->window_ns > 1000000000 / BUDGET_WINDOWS) {
		if (spent && now - budget->window_ns < 1000000000 / BUDGET_WINDOWS)
			budget->shift += budget->shift < 16;
		else if (budget->copies < allowed / 2)
			budget->shift -= budget->shift > 0;
		budget->window_ns = now;
		budget->copies = 0;
	}
	return 1ULL << budget->shift;
}

/* A program for each of the WIRE_EVENTS, since 5.10 cannot tell one where it was attached. */
#define EVENT_PROGRAM(section, name, index, handler)   \
	SEC(section) int name##_##index(void *context) \
	{                                              \
		return handler(context, index);        \
	}
/* clang-format off */
#define EVENT_PROGRAMS(section, name, handler) \
	EVENT_PROGRAM(section, name, 0, handler) \
	EVENT_PROGRAM(section, name, 1, handler) \
	EVENT_PROGRAM(section, name, 2, handler) \
	EVENT_PROGRAM(section, name, 3, handler) \
	EVENT_PROGRAM(section, name, 4, handler) \
	EVENT_PROGRAM(section, name, 5, handler) \
	EVENT_PROGRAM(section, name, 6, handler) \
	EVENT_PROGRAM(section, name, 7, handler)
/* clang-format on */
