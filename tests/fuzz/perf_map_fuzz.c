/* The input is a perf map. */
#include "code_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz_code_log(LOG_PERF_MAP, bytes, size);
	return 0;
}
