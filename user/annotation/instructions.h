/* Disassembles an annotation's function, and names what each instruction refers to. */
#pragma once

#include "annotation/annotation.h"
#include "annotation/code_file.h"

/* Fills `instructions`, but for their places and shares. */
void annotation__disassemble(struct annotation *annotation, struct code_file *file,
			     const struct function_bytes *code, enum x86_syntax syntax);
/* The instruction that holds the byte at this distance from the function's start, or NULL. */
struct instruction *annotation__instruction_at(const struct annotation *annotation,
					       uint64_t offset);
