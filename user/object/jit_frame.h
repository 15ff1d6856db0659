/* What a runtime tells about a frame of the code that it made. */
#pragma once

#include <stdint.h>

enum jit_frame_kind {
	JIT_FRAME_UNKNOWN,
	JIT_FRAME_ADAPTER, /* HotSpot's: it moves the return address, to make room for arguments */
	JIT_FRAME_NONE, /* the code passes a call on, and leaves the stack as it is */
	JIT_FRAME_PUSHED_ARGUMENTS, /* HotSpot's: its caller has grown by `size` for the call */
	JIT_FRAME_SIZED, /* of one size, with the caller's frame pointer under the return address */
	JIT_FRAME_INTERPRETED, /* HotSpot's: the caller's stack pointer is under the frame pointer
				*/
};

struct jit_frame {
	enum jit_frame_kind kind;
	uint32_t size; /* with the return address */
	uint64_t body; /* the address from which the frame has that size; 0 if unknown */
	bool is_stub; /* one of the JVM's hand-written routines */
};
