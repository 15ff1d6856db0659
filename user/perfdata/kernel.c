#include "perfdata/kernel.h"

#include <errno.h>
#include <fcntl.h>

#include "base/log.h"
#include "model/space.h"
#include "perfdata/kernel_names.h"

#define GUEST_NAME "[guest.kernel]"
#define GUEST_PATH "[guest.kernel.kallsyms]"

enum region_kind {
	REGION_MODULE,
	REGION_FUNCTION, /* generated code: an object with one function, of the same name */
	REGION_ALIAS, /* a second mapping of some of the kernel, such as an entry trampoline */
};

struct region {
	struct kernel_part part;
	enum region_kind kind;
	uint32_t dso; /* 0 until it is sampled */
};

struct recorded_kernel {
	struct perf_header *header;
	struct catalog *catalog;
	int32_t guest_pid;
	struct kernel_names names;
	struct region core; /* holds what no other region does */
	struct space space; /* a mapping's offset is the distance from its region's start */
	struct u64map regions; /* by start */
	uint64_t version;
};

static void region__release(struct region *region)
{
	free(region->part.name);
	free(region->part.path);
	kallsyms__free(region->part.table);
}

static struct region *region_of(const struct recorded_kernel *kernel, const struct mapping *mapping)
{
	return u64map__get_pointer(&kernel->regions, mapping->start - mapping->offset);
}

static void remove_region(struct recorded_kernel *kernel, uint64_t start)
{
	struct region *region = u64map__get_pointer(&kernel->regions, start);

	kernel->version++;
	if (!region)
		return;
	space__unmap(&kernel->space, start, region->part.end);
	u64map__remove(&kernel->regions, start);
	region__release(region);
	free(region);
}

static struct region *add_region(struct recorded_kernel *kernel, enum region_kind kind,
				 const char *name, const char *path, uint64_t start, uint64_t end)
{
	struct region *region = xcalloc(1, sizeof(*region));
	const struct mapping *next;

	remove_region(kernel, start);
	/* A module's size counts its data too, which newer kernels keep elsewhere. */
	while (kind == REGION_MODULE && (next = space__overlap(&kernel->space, start, end)) &&
	       next->start > start)
		end = next->start;
	region->part = (struct kernel_part){ xstrdup(name), xstrdup(path), .start = start, end };
	region->kind = kind;
	u64map__set_pointer(&kernel->regions, start, region);
	space__map(&kernel->space, &(struct mmap_event){ start, end, 0, "" });
	return region;
}

/* The path is `[kernel.kallsyms]_text`, and the offset is that symbol's address. */
static void take_core(struct recorded_kernel *kernel, const struct perf_mmap *mmap)
{
	struct kernel_part *core = &kernel->core.part;
	const char *reference = strchrnul(mmap->path, ']');

	if (core->searched)
		return;
	core->start = mmap->start;
	core->end = mmap->start < mmap->end ? mmap->end : UINT64_MAX;
	core->build_id = mmap->build_id;
	free(MOVE(kernel->names.reference));
	kernel->names.reference_address = 0;
	if (reference[0] && reference[1] && mmap->offset) {
		kernel->names.reference = xstrdup(reference + 1);
		kernel->names.reference_address = mmap->offset;
	}
	kernel->version++;
}

/* Old versions of perf list no kernel release in a pipe, but the modules' paths give it away. */
static void infer_release(struct perf_header *header, const char *path)
{
	const char *folder = "/lib/modules/";

	if (!header->release && !strncmp(path, folder, strlen(folder)))
		header->release =
			xstrndup(path + strlen(folder), strcspn(path + strlen(folder), "/"));
}

void recorded_kernel__take_mmap(struct recorded_kernel *kernel, const struct perf_mmap *mmap)
{
	AUTO(free) char *module = module_name(mmap->path);
	const char *path = mmap->path;

	if (module) {
		add_region(kernel, REGION_MODULE, module, path, mmap->start, mmap->end)
			->part.build_id = mmap->build_id;
		if (!kernel->names.guest)
			infer_release(kernel->header, path);
	} else if (path[0] == '[') {
		take_core(kernel, mmap);
	} else if (path[0] == '/') {
		add_region(kernel, REGION_MODULE, strrchr(path, '/') + 1, path, mmap->start,
			   mmap->end)
			->part.searched = true;
	} else {
		add_region(kernel, REGION_ALIAS, path, path, mmap->start, mmap->end);
	}
}

bool recorded_kernel__take_ksymbol(struct recorded_kernel *kernel, const struct perf_record *record)
{
	struct cursor c = perf_record__cursor(record);
	uint64_t start = cursor__u64(&c), size = cursor__u32(&c);
	uint16_t flags = cursor__u32(&c) >> 16;
	const char *name = cursor__string(&c);

	if (c.overrun)
		return false;
	if (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		remove_region(kernel, start);
	else
		add_region(kernel, REGION_FUNCTION, name, name, start, start + size);
	return true;
}

/* A copy of /proc/modules: `NAME SIZE USERS DEPENDENTS STATE ADDRESS`. */
static void read_guest_modules(struct recorded_kernel *kernel, const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	AUTO(kallsyms_text__release) struct kallsyms_text text = { 0 };

	if (fd < 0 || !kallsyms_text__read(&text, fd)) {
		log_warning("cannot read %s: %s", path, strerror(errno ?: EFBIG));
		return;
	}
	for (char *rest = text.items, *line; (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x");
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;
		size_t length = strcspn(line, " ");
		AUTO(free) char *name = xasprintf("[%.*s]", (int)min_u64(length, 255), line);

		if (start && !u64map__get(&kernel->regions, start))
			add_region(kernel, REGION_MODULE, name, name, start,
				   start + strtoull(line + length, NULL, 10));
	}
}

static void search(struct recorded_kernel *kernel, struct region *region)
{
	struct kernel_part *part = &region->part;
	bool is_core = region == &kernel->core;

	if (part->searched)
		return;
	if (!part->build_id.size)
		part->build_id = build_ids__of_kernel(&kernel->header->build_ids,
						      is_core ? NULL : part->name,
						      kernel->names.guest, kernel->guest_pid);
	if (is_core) {
		kernel_names__find_kernel(&kernel->names, part);
	} else {
		search(kernel, &kernel->core);
		kernel_names__find_module(&kernel->names, &kernel->core.part, part);
	}
}

static uint32_t dso_of(struct recorded_kernel *kernel, struct region *region)
{
	if (region->dso)
		return region->dso;
	struct dso dso = { .kind = region == &kernel->core ? DSO_KERNEL : DSO_MODULE,
			   .build_id = region->part.build_id };
	bool apart = kernel->names.guest && dso.kind == DSO_MODULE && region->part.path[0] == '[';
	AUTO(free)
	char *path = xasprintf("%s%s", apart ? "[guest." : "", region->part.path + apart);

	dso.name = catalog__add_string(kernel->catalog, region->part.name);
	dso.path = catalog__add_string(kernel->catalog, path);
	return region->dso = catalog__add_dso(kernel->catalog, &dso);
}

static uint32_t add_frame(struct catalog *catalog, struct frame frame, const char *name,
			  uint64_t start)
{
	if (name) {
		frame.symbol = catalog__add_symbol(
			catalog,
			&(struct symbol){ frame.dso, catalog__add_string(catalog, name), start });
		frame.miss = MISS_NONE;
	}
	return catalog__add_frame(catalog, &frame);
}

static uint32_t frame_in(struct recorded_kernel *kernel, struct region *region, uint64_t address)
{
	const struct kernel_part *part = &region->part;
	bool is_core = region == &kernel->core;
	struct frame frame = { .offset = address - part->start, .miss = MISS_NO_SYMBOL };

	if (region->kind == REGION_FUNCTION) {
		frame.dso = dso_of(kernel, region);
		return add_frame(kernel->catalog, frame, part->name, 0);
	}
	search(kernel, region);
	frame.dso = dso_of(kernel, region);
	if (is_core)
		frame.offset = address - kernel->names.reference_address;
	if (!part->table) {
		frame.miss = part->why ?: MISS_FILE_GONE;
		return catalog__add_frame(kernel->catalog, &frame);
	}
	struct kernel_symbol symbol = kallsyms__find(part->table, address - part->shift);

	/* The kernel's list has the modules' functions too, but perhaps of another boot. */
	if (is_core && symbol.module)
		symbol = kallsyms__find(part->table, 0);
	if (symbol.base)
		frame.offset = address - part->shift - symbol.base;
	return add_frame(kernel->catalog, frame, symbol.name, symbol.start - symbol.base);
}

uint32_t recorded_kernel__frame(struct recorded_kernel *kernel, uint64_t address)
{
	const struct mapping *mapping = space__find(&kernel->space, address);
	struct region *region = mapping ? region_of(kernel, mapping) : NULL;
	const struct kernel_part *core = &kernel->core.part;

	if (region && region->kind != REGION_ALIAS)
		return frame_in(kernel, region, address);
	if (region || (address >= core->start && address < core->end))
		return frame_in(kernel, &kernel->core, address);
	return 0;
}

uint64_t recorded_kernel__version(const struct recorded_kernel *kernel)
{
	return kernel->version;
}

struct recorded_kernel *recorded_kernel__new(struct perf_header *header, struct finder *finder,
					     struct catalog *catalog, bool guest, int32_t guest_pid)
{
	const struct search_options *options = finder__options(finder);
	struct recorded_kernel *kernel = xmalloc(sizeof(*kernel));

	*kernel = (struct recorded_kernel){
		header,
		catalog,
		guest_pid,
		.names = { header, finder, guest },
		.core.part = { xstrdup(guest ? GUEST_NAME : PERF_KERNEL_NAME),
			       xstrdup(guest ? GUEST_PATH : PERF_KERNEL_NAME) },
	};
	if (guest || options->kallsyms || options->vmlinux)
		kernel->core.part.end = UINT64_MAX;
	if (guest && options->guest_modules)
		read_guest_modules(kernel, options->guest_modules);
	return kernel;
}

void recorded_kernel__free(struct recorded_kernel *kernel)
{
	if (!kernel)
		return;
	u64map_for_each(entry, &kernel->regions) {
		region__release(entry->pointer);
		free(entry->pointer);
	}
	u64map__clear(&kernel->regions);
	space__clear(&kernel->space);
	region__release(&kernel->core);
	kernel_names__release(&kernel->names);
	free(kernel);
}
