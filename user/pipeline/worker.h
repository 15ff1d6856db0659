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
/* Of the last walk. */
uint64_t worker__outermost_sp(const struct worker *worker);
/* The rule at an address of the mapping, as in struct rule_query; RULE_NONE without an image. */
struct frame_rule worker__rule(struct worker *worker, const struct mapping *mapping,
			       uint64_t address, bool in_call);
