/* From an address in a process to a named frame in the catalog. */
#pragma once

#include "jit/jit.h"
#include "model/space.h"

struct user_symbolizer;

/* The catalog may be reset between any two calls. */
struct user_symbolizer *user_symbolizer__new(struct catalog *catalog);
void user_symbolizer__free(struct user_symbolizer *symbolizer);
DEFINE_AUTO(user_symbolizer__free, struct user_symbolizer)

/*
 * From here on, code that is in no file is named by `jit`, as of the sample that `sample` then
 * describes; while its `space` is NULL, not at all. Both must outlive the symbolizer.
 */
void user_symbolizer__use_jit(struct user_symbolizer *symbolizer, struct jit *jit,
			      const struct jit_sample *sample);

/* The frame at an address of the mapping. Loads the mapping's file if need be. */
uint32_t user_symbolizer__frame(struct user_symbolizer *symbolizer, const struct mapping *mapping,
				uint64_t address);
/* As jit__find, if the mapping is of a kind that holds such code. */
bool user_symbolizer__find_jit_code(struct user_symbolizer *symbolizer,
				    const struct mapping *mapping, uint64_t address,
				    struct jit_code *code);
/* As jit__moved_from. */
const struct mapping *user_symbolizer__moved_from(struct user_symbolizer *symbolizer,
						  const struct mapping *mapping);
/* As jit__code_page; NULL without a source of JIT names. */
const struct code_page *user_symbolizer__code_page(struct user_symbolizer *symbolizer,
						   uint64_t address, bool is_fresh);
/* The stack with its leaf at `address`, if that is in the same function: the callers then hold. */
uint32_t user_symbolizer__move_leaf(struct user_symbolizer *symbolizer, const struct space *space,
				    uint32_t id, uint64_t address);
/* The frame at an address in an image, if it was asked for lately; else 0. Changes nothing. */
uint32_t user_symbolizer__known_frame(const struct user_symbolizer *symbolizer,
				      const struct mapping *mapping, uint64_t address);
