/*
 * How the kernel's code changes during a recording: modules, and generated code such as BPF
 * programs. Changes are told ahead of the samples around them, so every question has a time.
 */
#pragma once

#include "base/util.h"

struct generated_code {
	uint64_t start, size;
	const char *object; /* `bpf`, or `generated` for ftrace's and kprobes' */
	const char *name;
};

struct kernel_text;

struct kernel_text *kernel_text__new(void);
void kernel_text__free(struct kernel_text *text);
DEFINE_AUTO(kernel_text__free, struct kernel_text)

/*
 * These come in any order. Code that was there at the start is added at time 0, with an empty name.
 * `code->object` must outlive `text`.
 */
void kernel_text__change_code(struct kernel_text *text, uint64_t time_ns,
			      const struct generated_code *code, bool added);
/* A module was loaded or unloaded; with NULL, any may have been. */
void kernel_text__change_module(struct kernel_text *text, uint64_t time_ns, const char *name);
/* Some changes of generated code were missed: none of what is known can be trusted. */
void kernel_text__forget_code(struct kernel_text *text);

/* Not 0, and the same for as long as the answers below are. 0 if a change is later than the time.
 */
uint64_t kernel_text__version(const struct kernel_text *text, uint64_t time_ns);
/* The added code that held the address, or NULL; valid until the next change. */
const struct generated_code *kernel_text__find(const struct kernel_text *text, uint64_t time_ns,
					       uint64_t address);
/* Whether the generated function that kallsyms gave, by `read_ns`, held the address at that time.
 */
bool kernel_text__confirms(const struct kernel_text *text, uint64_t time_ns, uint64_t read_ns,
			   const char *name, uint64_t address);
/* Whether the module, or with NULL any, was loaded or unloaded between the two times. */
bool kernel_text__module_changed(const struct kernel_text *text, const char *name, uint64_t from_ns,
				 uint64_t to_ns);
