/* The copies of the life-cycle programs, which bpf/copies.h explains. */
#pragma once

#include "base/vec.h"
#include "wire.h"

struct bpf_link;
struct bpf_object;
struct bpf_program;

/* How often the kernel has skipped it. Counted since 5.12 (9ed9e9ba2337). */
uint64_t skips_of(const struct bpf_program *program);

/* Zeroed but for `object` at first. */
struct copies {
	struct bpf_object *object;
	bool are_loaded; /* or else each hook has only its first */
	VEC(struct bpf_link *) links;
	VEC(const struct bpf_program *) firsts; /* the owner frees this */
	int64_t unexplained; /* skips less rescues, when last counted */
	uint64_t lost;
};

/* Before loading, and after the choice of programs. */
void copies__choose(struct copies *copies, bool wanted);
int copies__attach(struct copies *copies, const struct wire_cpu *cpus, uint32_t cpu_count);
void copies__detach(struct copies *copies);
/* The events that no copy has seen. May wait a moment for a copy that is about to run. */
uint64_t copies__count_lost(struct copies *copies, const struct wire_cpu *cpus, uint32_t cpu_count);
