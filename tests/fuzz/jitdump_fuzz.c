/* The input is the jitdump of process 1. */
#include "code_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz_code_log(LOG_JITDUMP, bytes, size);
	return 0;
}
