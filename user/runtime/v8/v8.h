/* V8, the JavaScript engine of Node and Chromium. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime v8_runtime;
extern const struct unwind_helper v8_unwind_helper;

void v8__add_frames(const struct interpreter_module *module, struct splice *splice,
		    struct cursor section);
/* Whether this is one of the functions that V8's own compiler has built into its file. */
bool v8__is_builtin(const struct code_place *place);

/* These decode a description's tables when they are first asked; bpf/walkers/ has what they hold.
 */

/* 0 if it is not known. May read the process. */
uint32_t v8_script__line(struct description *script, struct splice *splice, uint32_t position);
/* For a function's bytecode or for optimised code: `to` is a position in a script, plus one. */
struct described_step v8_code__position(struct description *code, struct described *described,
					uint32_t offset);
/* The offset of the bytecode that this baseline code was made from. False if it is not known. */
bool v8_baseline__bytecode(struct description *code, struct described *described,
			   struct cursor sizes, uint32_t offset, uint32_t *bytecode);
/* Moves a place in an inlined call out to that call. Gives the function's index among the values.
 */
size_t v8_code__leave_inlined(const struct description *code, struct described_step *place);
