#include "output/perf_data_layout.h"

#include <fcntl.h>
#include <unistd.h>

#include "perfdata/format.h"
#include "store/build_id.h"

#define FILE_SPAN (1ULL << 32)
#define MODULES_START 0xfff0000000000000
#define MODULE_SPAN (1ULL << 28)
#define KERNEL_START 0xffffffff81000000
#define KERNEL_SPAN (64 * MIB)

/* Without a build-id perf takes whatever is here. This one matches nothing. */
static const struct build_id not_here = { PERF_BUILD_ID_SIZE, "truestack: not here." };

static bool is_taken(struct perf_layout *layout, const char *path)
{
	size_t count = layout->paths.texts.count;

	return strings__add(&layout->paths, path, strlen(path)) < count;
}

/* perf 6.1 takes two builds at one path for one file, so each spells its path differently. */
static char *distinct_path(struct perf_layout *layout, const char *path)
{
	const char *base = strrchr(path, '/');
	char *spelled = xstrdup(path);

	for (int dots = 1; base && dots < 256 && is_taken(layout, spelled); dots++) {
		char *longer = xasprintf("/.%s", spelled);

		free(spelled);
		spelled = longer;
	}
	return spelled;
}

static const struct kallsyms_text *running_kernel(struct perf_layout *layout)
{
	if (!layout->has_read_running) {
		AUTO(close) int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);

		layout->has_read_running = true;
		if (fd >= 0)
			kallsyms_text__read(&layout->running, fd);
	}
	return &layout->running;
}

static bool is_running(const struct build_id *id, const char *module)
{
	struct build_id loaded = kernel_build_id(module);

	return id->size && build_id__matches(id, &loaded);
}

/*
 * perf moves a kernel's symbols to the address that is given for `_stext`. The running kernel ends
 * with its code, since modules may follow closely, and perf loses those that it overlaps.
 */
static void place_core(struct perf_layout *layout, struct object_range *range)
{
	uint64_t stext = 0, etext = 0;

	if (is_running(&range->build_id, NULL)) {
		stext = kallsyms_text__address(running_kernel(layout), "_stext");
		etext = kallsyms_text__address(running_kernel(layout), "_etext");
	}
	range->path = xstrdup(PERF_KERNEL_NAME);
	range->start = range->origin = stext ?: KERNEL_START;
	range->end = etext ?: range->start + KERNEL_SPAN;
	range->is_core = layout->has_core = true;
}

/* It does not move a module's, so one that is loaded here goes where kallsyms has it. */
static void place_loaded_module(struct perf_layout *layout, struct object_range *range)
{
	AUTO(free) char *bare = xstrndup(range->path + 1, strcspn(range->path + 1, "]/"));
	AUTO(kallsyms_text__release) struct kallsyms_text own = { 0 };
	uint64_t start, end;

	if (!is_running(&range->build_id, bare))
		return;
	kallsyms_text__extract(&own, running_kernel(layout), range->path);
	if (!kallsyms_text__code_pages(&own, &start, &end))
		return;
	AUTO(kallsyms__free) struct kallsyms *table = kallsyms_text__parse(&own, range->path);

	for (uint64_t address = start; address < end; address++) {
		struct kernel_symbol first = kallsyms__find(table, address);

		if (first.module) {
			range->origin = first.base;
			range->start = start;
			range->end = end;
			return;
		}
	}
}

/* A second kernel, such as a guest's, can only be given to perf as a module. */
static void place_module(struct perf_layout *layout, struct object_range *range, uint32_t id,
			 const char *name)
{
	name += name[0] == '[';
	int length = min_u64(strcspn(name, "]"), 255);

	range->path = xasprintf("[%.*s]", length, name);
	if (is_taken(layout, range->path) || strchr(range->path, '.')) {
		free(range->path);
		range->path = xasprintf("[%.*s_%u]", length, name, id);
		for (char *at = range->path; (at = strchr(at, '.'));)
			*at = '_';
	}
	range->start = range->origin = MODULES_START + (id % (1U << 23)) * MODULE_SPAN;
	range->end = range->start + MODULE_SPAN;
	place_loaded_module(layout, range);
}

static void place(struct perf_layout *layout, const struct catalog *catalog,
		  const struct frame *frame, struct object_range *range)
{
	struct dso dso = catalog__dso(catalog, frame->dso);
	const char *name = catalog__string(catalog, dso.name);
	const char *path = catalog__string(catalog, dso.path);

	range->in_kernel = dso_kind__is_kernel(dso.kind);
	if (!build_id__is_digest(&dso.build_id))
		range->build_id = dso.build_id;
	if (!range->build_id.size &&
	    (frame->miss == MISS_FILE_CHANGED ||
	     (frame->miss == MISS_FILE_GONE && (dso.kind != DSO_FILE || !access(path, F_OK)))))
		range->build_id = not_here;
	if (dso.kind == DSO_KERNEL && !layout->has_core && !strcmp(name, PERF_KERNEL_NAME)) {
		place_core(layout, range);
	} else if (range->in_kernel) {
		place_module(layout, range, frame->dso, name);
	} else if (dso.kind == DSO_FILE || dso.kind == DSO_VDSO) {
		range->path = distinct_path(layout, path);
		range->start = range->origin = PERF_REAL_END + frame->dso * FILE_SPAN;
		range->end = range->start + FILE_SPAN;
	} else {
		*range = (struct object_range){ xstrdup(PERF_ANONYMOUS), .is_anonymous = true };
	}
}

const struct object_range *perf_layout__range(struct perf_layout *layout,
					      const struct catalog *catalog,
					      const struct frame *frame, bool *is_new)
{
	vec_extend(&layout->by_dso, (size_t)frame->dso + 1);
	struct object_range *range = &layout->by_dso.items[frame->dso];

	*is_new = !range->path;
	if (*is_new)
		place(layout, catalog, frame, range);
	return range;
}

void perf_layout__release(struct perf_layout *layout)
{
	vec_for_each(range, &layout->by_dso)
		free(range->path);
	vec_free(&layout->by_dso);
	strings__clear(&layout->paths);
	vec_free(&layout->running);
}
