/* perf.data files, through the reader and the writers. Seeds: tests/fixtures/perfdata/. */
#include "output/perf_data.h"
#include "output/script.h"
#include "perfdata/convert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	free(convert(data, size, size % 2 ? script_exporter__new : perf_data_exporter__new).text);
	return 0;
}
