#include "unwind/tracee_space.h"

#include <inttypes.h>
#include <sys/uio.h>

#include "object/fixture.h"
#include "runtime/runtime.h"

size_t tracee_read(int pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec local = { bytes, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);

	return got < 0 ? 0 : got;
}

static bool find(struct unwind_space *base, uint64_t address, struct code_place *place)
{
	struct tracee_space *space = container_of(base, struct tracee_space, space);

	for (size_t i = space->mappings.count; i--;) {
		const struct tracee_mapping *m = &space->mappings.items[i];

		if (address >= m->start && address < m->end) {
			*place = (struct code_place){ m->image, address - m->start + m->offset,
						      m->path,	m->image ? i + 1 : 0,
						      m->start, m->end - m->start };
			return true;
		}
	}
	return false;
}

static struct image *load(int pid, const struct tracee_mapping *mapping)
{
	size_t size = mapping->end - mapping->start;
	struct image *image = NULL;

	if (mapping->path[0] == '/')
		return fixture_image(mapping->path);
	if (strcmp(mapping->path, "[vdso]"))
		return NULL;
	AUTO(free) void *bytes = xmalloc(size);

	assert_int_equal(tracee_read(pid, mapping->start, bytes, size), size);
	assert_int_equal(image__from_memory(bytes, size, &image), 0);
	return image;
}

void tracee_space__refresh(struct tracee_space *space, int pid)
{
	AUTO(free) char *name = xasprintf("/proc/%d/maps", pid);
	AUTO(fclose) FILE *maps = fopen(name, "re");
	char line[4352];

	space->space.find = find;
	space->space.helpers = runtimes__unwind_helpers(all_runtimes);
	space->space.rules = space->space.rules ?: xcalloc(1, sizeof(struct rule_cache));
	space->space.sites = space->space.sites ?: xcalloc(1, sizeof(struct call_sites));
	while (maps && fgets(line, sizeof(line), maps)) {
		struct tracee_mapping mapping;
		struct code_place known;
		char modes[5], path[4096] = "";

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %4095[^\n]",
			   &mapping.start, &mapping.end, modes, &mapping.offset, path) < 4 ||
		    modes[2] != 'x' ||
		    (find(&space->space, mapping.start, &known) && !strcmp(known.cookie, path)))
			continue;
		mapping.path = xstrdup(path);
		mapping.image = load(pid, &mapping);
		vec_push(&space->mappings, mapping);
	}
}

void tracee_space__clear(struct tracee_space *space)
{
	vec_for_each(mapping, &space->mappings) {
		image__free(mapping->image);
		free(mapping->path);
	}
	vec_free(&space->mappings);
	free(MOVE(space->space.sites));
	free(MOVE(space->space.rules));
}
