/* Stacks that are hard to unwind. */
#include <fcntl.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "scenario.h"
#include "tiny.h"
#include "workload.h"

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static char buffer[1 << 20];

static void leaf_hot(void)
{
	spin(SPIN_MS);
}

static void frameless(void)
{
	__asm__ volatile("");
}

/* Nearly all of it is prologue and epilogue. */
static void saves_registers(void)
{
	__asm__ volatile("" : : : "rbx", "rbp", "r12", "r13", "r14", "r15");
	frameless();
}

static void edges(void)
{
	FOR_CPU_MS(10L * SPIN_MS) {
		for (int i = 0; i < 10000; i++)
			saves_registers();
	}
}

static void through_plt(void)
{
	FOR_CPU_MS(3L * SPIN_MS) {
		for (int i = 0; i < 10000; i++)
			tiny();
	}
}

static int compare(const void *left, const void *right)
{
	leaf_hot();
	return *(const int *)left - *(const int *)right;
}

static void sort(void)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof(*pair), compare);
}

static void handler(int signal)
{
	(void)signal;
	leaf_hot();
}

static void interrupted(int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	CHECK(raise(SIGUSR1) == 0);
}

static void on_signal(void)
{
	interrupted(0);
}

static void on_altstack(void)
{
	stack_t stack = { .ss_sp = buffer, .ss_size = sizeof(buffer) };

	CHECK(sigaltstack(&stack, NULL) == 0);
	interrupted(SA_ONSTACK);
}

/* An over-aligned local beside a variable one makes gcc describe the frame by an expression. */
static void realigned(void)
{
	__attribute__((aligned(256))) char aligned[256];
	char variable[getpid() % 64 + 1];

	KEEP(aligned);
	KEEP(variable);
	leaf_hot();
}

static void digest(void)
{
	unsigned char sum[SHA512_DIGEST_LENGTH];

	FOR_CPU_MS(SPIN_MS) {
		SHA256((unsigned char *)buffer, sizeof(buffer), sum);
		SHA512((unsigned char *)buffer, sizeof(buffer), sum);
	}
}

static void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth > 1)
		recurse(depth - 1);
	else
		leaf_hot();
}

static void deep(void)
{
	recurse(1000);
}

ALWAYS_INLINE void touch(volatile char *memory, long size)
{
	for (long offset = 0; offset < size; offset += PAGE_BYTES)
		memory[offset] = 1;
}

static void big_frame(void)
{
	char locals[100 << 10];

	touch(locals, sizeof(locals));
	leaf_hot();
}

static void untouched(void)
{
	char locals[200 << 10];

	KEEP(locals);
	leaf_hot();
}

static void too_deep(void)
{
	char locals[400 << 10];

	touch(locals, sizeof(locals));
	leaf_hot();
}

static void in_syscall(void)
{
	int zero = open("/dev/zero", O_RDONLY);

	CHECK(zero >= 0);
	FOR_CPU_MS(SPIN_MS)
		CHECK(read(zero, buffer, sizeof(buffer)) > 0);
}

static void in_fault(void)
{
	long size = 256 * PAGE_BYTES;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	FOR_CPU_MS(SPIN_MS) {
		touch(memory, size);
		CHECK(madvise(memory, size, MADV_DONTNEED) == 0);
	}
}

static void *thread_main(void *unused)
{
	big_frame();
	return unused;
}

static void in_thread(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, thread_main, NULL) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
}

static const struct scenario scenarios[] = {
	{ "edges", edges },
	{ "plt", through_plt },
	{ "qsort", sort },
	{ "signal", on_signal },
	{ "altstack", on_altstack },
	{ "realigned", realigned },
	{ "openssl", digest },
	{ "deep", deep },
	{ "big-frame", big_frame },
	{ "untouched", untouched },
	{ "too-deep", too_deep },
	{ "syscall", in_syscall },
	{ "page-fault", in_fault },
	{ "thread", in_thread },
	{ 0 },
};

int main(int argc, char **argv)
{
	return run_scenarios(scenarios, argc, argv);
}
