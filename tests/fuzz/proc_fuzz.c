/* The text of /proc and /sys: kallsyms, modules, a line of maps, a list of CPUs, a cgroup's path.
 */
#include "profile/cgroup.h"
#include "system/kallsyms.h"
#include "system/procfs.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(free) char *text = xstrndup((const char *)bytes, size);
	AUTO(fclose) FILE *symbols = fmemopen((void *)bytes, size, "r");
	AUTO(fclose) FILE *modules = fmemopen((void *)bytes, size, "r");
	AUTO(kallsyms__free) struct kallsyms *table = kallsyms__read(symbols, modules);
	AUTO(idlist__release) struct idlist cpus = { 0 };
	uint64_t start, end;

	for (const char *line = text; line && *line; line = strchr(line + 1, '\n')) {
		uint64_t address = strtoull(line, NULL, 16) + 1;
		struct kernel_symbol place = kallsyms__find(table, address);

		if (place.name && (place.start > address || strlen(place.name) > size))
			abort();
	}
	procfs__parse_code_range(text, &start, &end);
	idlist__parse(&cpus, text, MAX_CPU);
	free(cgroup_name(text));
	return 0;
}
