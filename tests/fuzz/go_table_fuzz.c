/* The input is 256 bytes of code, then a .gopclntab. */
#include "runtime/runtime.h"
#include "unwind/rules.h"
#include "tiny_elf.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(image__free) struct image *image = tiny_elf(".gopclntab", cursor__over(bytes, size));
	struct unwind_helpers helpers = runtimes__unwind_helpers(all_runtimes);

	for (uint64_t at = TINY_CODE_OFF; image && at < TINY_CODE_OFF + TINY_CODE_SIZE; at += 3) {
		struct image_symbol symbol;

		if (image__find_symbol(image, at, &symbol) &&
		    (symbol.start_off > at || !strlen(symbol.name)))
			abort();
		if (rules__derive(&helpers, image, at, at % 2).kind > RULE_MALFORMED)
			abort();
	}
	return 0;
}
