/* The input is a sample's section of Python frames, whose texts and tables the process controls. */
#include <stdlib.h>

#include "runtime/python/python.h"

#define NATIVE_FRAMES 4

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct unwind_frame native[NATIVE_FRAMES] = {
		{ .sp = 8 }, { .sp = 32 }, { .sp = 64 }, { .sp = 128 }
	};
	static struct interpreter_tables tables;
	static struct splice splice;
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	AUTO(free) struct section_header *section = xmalloc(sizeof(*section) + size);
	struct unwind_input input = { .sections = cursor__over(section, sizeof(*section) + size) };

	*section = (struct section_header){ SECTION_INTERPRETER + INTERPRETER_PYTHON, size };
	if (size)
		memcpy(section + 1, bytes, size);
	splice = (struct splice){ &input,
				  native,
				  NATIVE_FRAMES,
				  size % 2 ? STACK_COPY_LIMIT : STACK_WHOLE,
				  ~0U,
				  .tables = &tables,
				  .catalog = catalog };
	interpreter__add_frames(python_runtime.interpreter, &splice);
	if (!splice__finish(&splice, (uint32_t[NATIVE_FRAMES]){ 0 }))
		abort();
	splice__release(&splice);
	return 0;
}
