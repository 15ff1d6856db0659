/* The binary of one object, as a source of instructions and of names for what they refer to. */
#pragma once

#include "annotation/link_table.h"
#include "debuginfo/debug_object.h"

#define MAX_FUNCTION_SIZE MIB

struct function_bytes {
	uint8_t *bytes; /* the caller frees them */
	uint32_t size;
	uint8_t word;
	uint64_t start; /* in a frame's terms */
	uint64_t vaddr; /* for this file's questions */
	uint64_t address; /* to show. It differs in a module, where it counts from the section */
};

struct code_file;

/* `context` must outlive the result. A file that is missing is an error only of code_file__read. */
struct code_file *code_file__new(struct debug_context *context, uint32_t dso);
void code_file__free(struct code_file *file);

/*
 * The function that holds a frame. Fails without a message: -ENOENT or -ESTALE as finder__open
 * does, -ENOEXEC for what is not x86 code, -ERANGE if nothing says where the function starts and
 * ends, -EFBIG past MAX_FUNCTION_SIZE.
 */
int code_file__read(struct code_file *file, const struct frame *frame, struct function_bytes *code);
/* `name` or `name+0x10`, demangled, which the caller frees; or NULL. */
char *code_file__name(struct code_file *file, uint64_t vaddr);
const struct link_table *code_file__links(const struct code_file *file);
struct debug_object *code_file__debug(const struct code_file *file);

/* The same spelling for any symbol. */
char *spell_symbol(const char *symbol, int64_t into);
