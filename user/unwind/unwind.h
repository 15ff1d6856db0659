/*
 * From a thread's registers and a copy of its stack to the addresses of its frames.
 *
 * A stack is whole only if every step is proven, and the walk ends at one of these:
 * - an FDE that leaves the return address undefined: _start, and the child of clone and clone3;
 * - code without an FDE just past the file's entry point, with the stack pointer where the process
 *   began: the dynamic loader's _start and _dl_start_user, and musl's _start;
 * - the child's side of glibc's clone system call, which no FDE covers, or a call from musl's;
 * - a call that never returns, made without an FDE from where the thread's stack began;
 * - the address that makecontext or Boost.Context's make_fcontext gives a fiber to return to;
 * - the end of an Erlang process's own stack;
 * - in Go: the start-up stubs, runtime.goexit, mstart and rt0_go, a call from runtime.clone, and
 *   mcall or morestack once it has started the scheduler's stack afresh.
 *
 * A walk that follows a frame pointer without proof may skip a caller. Its outer frames are kept,
 * and it ends as STACK_NO_UNWIND_INFO.
 */
#pragma once

#include "base/cursor.h"
#include "event/catalog.h"
#include "object/image.h"
#include "object/jit_frame.h"
#include "unwind/rules.h"
#include "unwind/sites.h"

/* In DWARF's order for x86_64. A 32-bit thread uses the same slots: eax in UNWIND_AX, and so on. */
enum unwind_reg {
	UNWIND_AX,
	UNWIND_DX,
	UNWIND_CX,
	UNWIND_BX,
	UNWIND_SI,
	UNWIND_DI,
	UNWIND_BP,
	UNWIND_SP,
	UNWIND_R8,
	UNWIND_R13 = UNWIND_R8 + 5,
	UNWIND_R15 = UNWIND_R8 + 7,
	UNWIND_IP,
	UNWIND_REG_COUNT
};

#define UNWIND_PAGE_SIZE 4096

struct stack_copy {
	uint64_t address; /* of the first byte: the red zone under the stack pointer is included */
	size_t size;
	const uint8_t *bytes;
	/* Bit n is set if the nth page, from the one that holds `address`, was absent. May be NULL.
	 */
	const uint64_t *holes;
};

struct unwind_input {
	uint64_t regs[UNWIND_REG_COUNT];
	uint64_t process; /* a number that differs from one address space to the next */
	bool is_32bit;
	bool in_syscall; /* the instruction pointer is just past a system call instruction */
	/* The second is the interrupted stack, when the first is an alternate signal stack. */
	struct stack_copy copies[2];
	uint64_t start_stack; /* the stack pointer with which the process began, or 0 */
	uint64_t thread_stack; /* the one with which this thread began, at clone, or 0 */
	struct cursor sections; /* for runtimes: see sections.h */
	const uint8_t *code; /* a copy of the bytes at the instruction pointer */
	size_t code_size; /* may be 0 */
};

/* What is mapped at an address. */
struct code_place {
	const struct image *image; /* NULL in anonymous memory, or if the file could not be read */
	uint64_t file_off;
	void *cookie; /* for the caller: comes back in the frame */
	/* The rest may be 0. `serial` is a number that no other image ever has. */
	uint64_t serial;
	uint64_t start, size; /* of the mapping */
};

struct unwind_frame {
	/*
	 * Exact in the innermost frame, in a signal trampoline and in the frame that the signal
	 * interrupted; else the return address less one.
	 */
	uint64_t address;
	/* The frame reaches from `sp` up to its caller's. `bp` is 0 if it is not known. */
	uint64_t sp, bp;
	bool mapped;
	struct code_place place; /* if mapped */
	struct call_site *site; /* NULL, or a slot that held its site when the walk passed */
	const uint8_t *top; /* with a site: the frame's CFA, in the copy */
};

struct unwind_space {
	/* False if no executable mapping holds the address. */
	bool (*find)(struct unwind_space *space, uint64_t address, struct code_place *place);
	/* For an address without an image. May be NULL. */
	struct jit_frame (*describe)(struct unwind_space *space, uint64_t address);
	/*
	 * The process's own bytes around a mapped address, standing at it, and a hash of them; or
	 * nothing. With `is_fresh`, they were read after the sample. They last until the next call.
	 * May be NULL.
	 */
	struct cursor (*read_code)(struct unwind_space *space, uint64_t address, bool is_fresh,
				   uint64_t *hash);
	uint32_t landmarks; /* image__landmarks of those that `find` has given in this process */
	/* Kept between walks. Each may be NULL. */
	struct call_sites *sites;
	struct rule_cache *rules;
	struct unwind_helpers helpers;
};

/*
 * Fills `frames`, which has room for STACK_MAX_FRAMES, from the innermost outward; there is always
 * at least one. Only that first frame can be unmapped. The registers and bytes may be anything.
 */
enum stack_end unwind(const struct unwind_input *input, struct unwind_space *space,
		      struct unwind_frame *frames, size_t *count);
