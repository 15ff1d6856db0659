#include "capture/copies.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

/* How long a task may stand between a copy that was skipped and the next. */
#define RESCUE_PATIENCE_NS (200 * NS_PER_MS)
#define RECOUNT_INTERVAL_US 200

/* The number that ends its name, or -1 for a program that has no copies. */
static int copy_of(const struct bpf_program *program)
{
	const char *suffix = strstr(bpf_program__name(program), "__");

	return suffix ? suffix[2] - '0' : -1;
}

static bool is_loaded_as(const struct bpf_program *program, int copy)
{
	return bpf_program__autoload(program) && copy_of(program) == copy;
}

void copies__choose(struct copies *copies, bool wanted)
{
	struct bpf_program *program;

	copies->are_loaded = wanted;
	bpf_object__for_each_program(program, copies->object)
	{
		if (copy_of(program) >= 0)
			bpf_program__set_autoattach(program, false);
		if (copy_of(program) > 0 && !wanted)
			bpf_program__set_autoload(program, false);
	}
}

uint64_t skips_of(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	if (bpf_program__autoload(program))
		bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

/* Rescues are read first, so that a later one cannot hide a loss. */
static int64_t count_unexplained(const struct copies *copies, const struct wire_cpu *cpus,
				 uint32_t cpu_count)
{
	uint64_t count = 0;

	for (uint32_t i = 0; i < cpu_count; i++)
		count -= __atomic_load_n(&cpus[i].events_rescued, __ATOMIC_ACQUIRE);
	vec_for_each(program, &copies->firsts)
		count += skips_of(*program);
	return (int64_t)count;
}

int copies__attach(struct copies *copies, const struct wire_cpu *cpus, uint32_t cpu_count)
{
	struct bpf_program *program;

	for (int round = 0; round < WIRE_COPIES; round++) {
		bpf_object__for_each_program(program, copies->object)
		{
			/* A tracepoint runs its oldest program first, and a trampoline its newest.
			 */
			bool is_fexit =
				bpf_program__expected_attach_type(program) == BPF_TRACE_FEXIT;

			if (!is_loaded_as(program, is_fexit ? WIRE_COPIES - 1 - round : round))
				continue;
			struct bpf_link *link = bpf_program__attach(program);

			if (!link)
				return -errno;
			vec_push(&copies->links, link);
			if (!copy_of(program))
				vec_push(&copies->firsts, program);
		}
	}
	copies->unexplained = count_unexplained(copies, cpus, cpu_count);
	return 0;
}

void copies__detach(struct copies *copies)
{
	vec_for_each(link, &copies->links)
		bpf_link__destroy(*link);
	vec_free(&copies->links);
}

uint64_t copies__count_lost(struct copies *copies, const struct wire_cpu *cpus, uint32_t cpu_count)
{
	uint64_t deadline_ns = monotonic_ns() + RESCUE_PATIENCE_NS;
	int64_t count;

	while ((count = count_unexplained(copies, cpus, cpu_count)) > copies->unexplained &&
	       copies->are_loaded && monotonic_ns() < deadline_ns)
		usleep(RECOUNT_INTERVAL_US);
	if (count > copies->unexplained)
		copies->lost += count - copies->unexplained;
	copies->unexplained = count;
	return copies->lost;
}
