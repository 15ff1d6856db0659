#include "unwind/stepper.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "object/fixture.h"
#include "unwind/tracee_space.h"

#define COPY_SIZE (256 * KIB)
#define RED_ZONE 128
#define MAX_INSTRUCTION 15
#define MAX_TASKS 8
#define MAX_REPORTS 10
#define NO_PTRACE 77
#define CS_32BIT 0x23

struct shadow_frame {
	uint64_t address; /* as the unwinder should give it */
	uint64_t slot; /* the frame is gone once the stack pointer is above this */
	bool interrupted;
};

struct task {
	int tid;
	bool entering_handler;
	uint64_t ip, sp, first_sp;
	uint64_t interrupted_sp; /* while in a signal handler */
	VEC(struct shadow_frame) shadow;
};

struct stepper {
	struct task tasks[MAX_TASKS];
	struct tracee_space space;
	const char *const *excused;
	struct step_totals *totals;
	struct unwind_frame frames[STACK_MAX_FRAMES];
	uint8_t bytes[2][COPY_SIZE];
};

static struct unwind_input read_registers(int tid)
{
	struct user_regs_struct r;

	assert_int_equal(ptrace(PTRACE_GETREGS, tid, NULL, &r), 0);
	return (struct unwind_input){
		.regs = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10,
			  r.r11, r.r12, r.r13, r.r14, r.r15, r.rip },
		.is_32bit = r.cs == CS_32BIT,
		.in_syscall = (int32_t)r.orig_rax >= 0,
	};
}

static void drop_finished(struct task *task, uint64_t ip, uint64_t sp)
{
	bool jumped = ip - task->ip > MAX_INSTRUCTION;

	for (; task->shadow.count; task->shadow.count--) {
		const struct shadow_frame *top = &task->shadow.items[task->shadow.count - 1];

		/* vfork pops its return address and stays in the function. */
		if (top->interrupted ? ip != top->address
				     : sp <= top->slot || (!jumped && ip != top->address + 1))
			break;
		if (top->interrupted)
			task->interrupted_sp = 0;
	}
}

/* A call is known by its effect, not by decoding: it jumps, and pushes the address after itself. */
static void track(struct task *task, const struct unwind_input *input)
{
	uint64_t ip = input->regs[UNWIND_IP], sp = input->regs[UNWIND_SP], top = 0;
	size_t word = input->is_32bit ? 4 : 8;

	tracee_read(task->tid, sp, &top, word);
	if (task->entering_handler) {
		vec_push(&task->shadow, (struct shadow_frame){ task->ip, 0, true });
		vec_push(&task->shadow, (struct shadow_frame){ top, sp });
		task->interrupted_sp = task->sp;
	} else if (sp == task->sp - word && top - task->ip - 2 < MAX_INSTRUCTION && top != ip) {
		vec_push(&task->shadow, (struct shadow_frame){ top - 1, sp });
	} else {
		drop_finished(task, ip, sp);
	}
	task->entering_handler = false;
	task->ip = ip;
	task->sp = sp;
}

static struct stack_copy copy_stack(const struct task *task, uint64_t sp, uint8_t *bytes)
{
	size_t size = task->first_sp - sp < COPY_SIZE / 2 ? task->first_sp - sp + 256 : 16 * KIB;
	uint64_t start = sp - RED_ZONE;
	size_t got = tracee_read(task->tid, start, bytes, size);

	if (!got) { /* the stack has not grown this far yet */
		start = sp;
		got = tracee_read(task->tid, start, bytes, size);
	}
	return (struct stack_copy){ start, got, bytes };
}

static const char *name_of(const struct unwind_frame *frame)
{
	return frame->place.image ? fixture_name_at(frame->place.image, frame->place.file_off) : "";
}

static void judge(struct stepper *s, const struct task *task, enum stack_end end, size_t count)
{
	const char *name = name_of(&s->frames[0]), *path = s->frames[0].place.cookie ?: "";
	struct step_totals *totals = s->totals;
	size_t depth = task->shadow.count + 1;
	bool right = end == STACK_WHOLE ? count == depth : count <= depth;

	for (const char *const *excused = s->excused; excused && *excused; excused++) {
		if (!strcmp(name, *excused))
			return;
	}
	for (size_t i = 1; right && i < count; i++)
		right = s->frames[i].address == task->shadow.items[depth - 1 - i].address;
	totals->steps++;
	totals->wrong += !right;
	totals->truncated += right && end != STACK_WHOLE;
	totals->deepest = max_u64(totals->deepest, count);
	totals->in_vdso += !strcmp(path, "[vdso]");
	totals->named_in_vdso += !strcmp(path, "[vdso]") && name[0];
	if (right ? end != STACK_WHOLE && totals->truncated <= MAX_REPORTS
		  : totals->wrong <= MAX_REPORTS)
		print_message("%s at %s+%#lx (%s): %s, %zu frames of %zu\n",
			      right ? "cut" : "wrong", path, s->frames[0].place.file_off, name,
			      stack_end__name(end), count, depth);
}

static void examine(struct stepper *s, struct task *task)
{
	struct unwind_input input = read_registers(task->tid);
	uint64_t sp = input.regs[UNWIND_SP];
	size_t count;

	if (input.in_syscall || !s->space.mappings.count)
		tracee_space__refresh(&s->space, task->tid);
	track(task, &input);
	input.start_stack = s->tasks[0].first_sp;
	input.copies[0] = copy_stack(task, sp, s->bytes[0]);
	if (task->interrupted_sp)
		input.copies[1] = copy_stack(task, task->interrupted_sp, s->bytes[1]);
	enum stack_end end = unwind(&input, &s->space.space, s->frames, &count);

	judge(s, task, end, count);
}

/* A vfork child starts on its parent's stack, with its parent's callers. */
static struct task *find_task(struct stepper *s, int tid)
{
	for (size_t i = 0; i < s->totals->tasks; i++) {
		if (s->tasks[i].tid == tid)
			return &s->tasks[i];
	}
	assert_true(s->totals->tasks < MAX_TASKS);
	struct task *task = &s->tasks[s->totals->tasks++], *parent = &s->tasks[0];
	struct unwind_input input = read_registers(tid);

	task->tid = tid;
	task->ip = input.regs[UNWIND_IP];
	task->first_sp = input.regs[UNWIND_SP];
	if (task != parent && task->first_sp == parent->sp) {
		task->first_sp = parent->first_sp;
		vec_for_each(frame, &parent->shadow)
			vec_push(&task->shadow, *frame);
	}
	return task;
}

static void handle_stop(struct stepper *s, int tid, int status)
{
	struct task *task = find_task(s, tid);
	long number = WSTOPSIG(status);

	if (number == SIGUSR1) {
		task->entering_handler = true;
		s->totals->signals++;
	} else if (number == SIGTRAP || number == SIGSTOP) {
		examine(s, task);
	} else {
		assert_int_equal(number, SIGCHLD);
	}
	ptrace(PTRACE_SINGLESTEP, tid, NULL, number == SIGUSR1 ? number : 0L);
}

bool step_through(char *const *argv, const char *const *excused, struct step_totals *totals)
{
	int status, tid, pid = fork();

	if (!pid) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			_exit(NO_PTRACE);
		execve(argv[0], argv, (char *[]){ NULL });
		_exit(1);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	if (WIFEXITED(status) && WEXITSTATUS(status) == NO_PTRACE)
		return false;
	assert_true(WIFSTOPPED(status));
	AUTO(free) struct stepper *s = xcalloc(1, sizeof(*s));

	*totals = (struct step_totals){ 0 };
	s->totals = totals;
	s->excused = excused;
	ptrace(PTRACE_SETOPTIONS, pid, NULL,
	       (long)(PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEVFORK));
	for (tid = pid; tid > 0; tid = waitpid(-1, &status, __WALL)) {
		if (WIFSTOPPED(status))
			handle_stop(s, tid, status);
		else
			assert_int_equal(status, 0);
	}
	for (size_t i = 0; i < MAX_TASKS; i++)
		vec_free(&s->tasks[i].shadow);
	tracee_space__clear(&s->space);
	return true;
}
