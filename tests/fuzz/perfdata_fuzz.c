/* perf.data files, through the reader and the writers. Seeds: tests/fixtures/perfdata/. */
#include "output/perf_data.h"
#include "output/script.h"
#include "perfdata/convert.h"
#include "perfdata/kallsyms_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name */
typeof(kallsyms_text__read) __wrap_kallsyms_text__read;

/* This machine's kallsyms would take nine tenths of the time, and make findings depend on it. */
bool __wrap_kallsyms_text__read(struct kallsyms_text *lines, int fd)
{
	kallsyms_text__print(lines, "ffffffff81000000 T _text\nffffffff81000000 T _stext\n"
				    "ffffffff81001000 T asm_exc\nffffffff82000000 T _etext\n"
				    "ffffffffc0000000 t probe\t[module]\n");
	return true;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	free(convert(data, size, size % 2 ? script_exporter__new : perf_data_exporter__new).text);
	return 0;
}
