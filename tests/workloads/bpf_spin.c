/* bpf-spin [-w] NAME MS: loads a BPF program of that name, runs it for a while, and unloads it. */
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>

#include "workload.h"

#define STEPS 200

static int load(const char *name)
{
	struct bpf_insn code[STEPS + 2] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 } };
	union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				.insn_cnt = STEPS + 2,
				.insns = (uintptr_t)code,
				.license = (uintptr_t) "" };

	for (int i = 1; i <= STEPS; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3 };
	code[STEPS + 1].code = BPF_JMP | BPF_EXIT;
	CHECK(snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name) > 0);
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

int main(int argc, char **argv)
{
	int waits = argc == 4;
	char packet[64] = { 0 };

	CHECK(argc == 3 || waits);
	/* 5.10 counts all of root's BPF memory against this. Later kernels need no change. */
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	int program = load(argv[1 + waits]);

	CHECK(program >= 0);
	name_thread(argv[1 + waits]);
	if (waits)
		wait_for_test();
	FOR_CPU_MS(number(argv[2 + waits])) {
		union bpf_attr run = { .test = { .prog_fd = program,
						 .data_in = (uintptr_t)packet,
						 .data_size_in = sizeof(packet),
						 .repeat = 1000 } };

		CHECK(syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run.test)) == 0);
	}
	return 0;
}
