/*
 * A sample's way from registers and stack bytes to a stack in the catalog: unwind it, name its
 * frames, let runtimes add theirs, and intern. A worker owns every cache that this touches. What it
 * shares with others, the images, does not change.
 */
#pragma once

#include "runtime/runtime.h"
#include "symbolize/user.h"

struct worker;

/* The catalog may be reset between any two calls. The arguments must outlive the worker. */
struct worker *worker__new(struct catalog *catalog, const struct runtime *const *runtimes);
void worker__free(struct worker *worker);
DEFINE_AUTO(worker__free, struct worker)

/* For running processes. The caller keeps `sample` up to date. */
void worker__use_jit(struct worker *worker, struct jit *jit, const struct jit_sample *sample);
void worker__use_interpreters(struct worker *worker, struct interpreter_tables *tables);
/* For single addresses. */
struct user_symbolizer *worker__symbolizer(struct worker *worker);
/* `unmapped` is the reason to give for an address outside every mapping. */
uint32_t worker__stack(struct worker *worker, const struct space *space, enum miss unmapped,
		       const struct unwind_input *input, enum stack_end *end);
/* Keeps the functions that a sample describes, as worker__stack does, without unwinding it. */
void worker__take_descriptions(struct worker *worker, const struct unwind_input *input,
			       uint64_t time_ns);

/* A stack that was worked out ahead of its turn. Its innermost frames may be new to the catalog. */
struct draft {
	const struct worker *author; /* NULL if there is none */
	uint64_t history, generation; /* of the space and the catalog that it holds for */
	uint32_t callers;
	uint32_t first, count; /* among its author's frames */
	enum stack_end end;
};

/*
 * Changes only `worker`, so several may draft at once while nothing else runs. `lead` is the one
 * that will finish the draft. There is none for a stack with a runtime's code, or in a file not yet
 * read.
 */
void worker__draft(struct worker *worker, const struct worker *lead, const struct space *space,
		   const struct unwind_input *input, struct draft *draft);
/* If the draft still holds, gives what worker__stack would; else 0. */
uint32_t worker__finish(struct worker *lead, const struct space *space, const struct draft *draft);
void worker__forget_drafts(struct worker *worker);

/* Of the last walk. */
uint64_t worker__outermost_sp(const struct worker *worker);
/* The rule at an address of the mapping, as in struct rule_query; RULE_NONE without an image. */
struct frame_rule worker__rule(struct worker *worker, const struct mapping *mapping,
			       uint64_t address, bool in_call);
