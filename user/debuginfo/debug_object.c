#include "debuginfo/debug_object.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "debuginfo/go_lines.h"
#include "debuginfo/relocatable.h"
#include "object/bare_code.h"
#include "object/image_parts.h"
#include "store/identity.h"
#include "system/io.h"

#define MAX_DWARF_MEMORY (8192 * MIB)

struct debug_object {
	struct debug_context *context;
	uint32_t id;
	struct dso dso;
	bool tried_image, tried_symbols, tried_dwarf, tried_addresses, tried_jumps, tried_go;
	struct image *image; /* of the binary */
	struct symtab symtab; /* of the debug file */
	struct eh_frame eh_frame; /* this and the next are the binary's, and bound those symbols */
	struct bare_code bare_code;
	struct layout layout;
	struct anchors anchors; /* of the kernel or a module */
	struct sections *sections, *supplement;
	struct split_files split_files;
	struct units *units;
	struct go_lines *go_lines;
	struct jumps *jumps;
	struct exported_names exports;
};

uint64_t dwarf_memory_limit(void)
{
	return min_u64(MAX_DWARF_MEMORY, physical_memory() / 2);
}

int open_dso(struct finder *finder, const struct catalog *catalog, uint32_t dso,
	     enum wanted_kind kind)
{
	struct dso found = catalog__dso(catalog, dso);

	if (dso_kind__has_no_file(found.kind))
		return -ENOENT;
	return finder__open(finder,
			    &(struct wanted_file){ kind, catalog__string(catalog, found.path),
						   found.build_id, found.size });
}

/* Takes over `fd`, which may be an error. */
static bool open_elf(struct elf_file *elf, int fd)
{
	*elf = (struct elf_file){ .fd = fd, .size = fd < 0 ? 0 : file_size(fd) };
	if (fd < 0 || elf_file__open(elf))
		return false;
	relocatable__place(elf);
	return true;
}

static void close_elf_auto(struct elf_file *elf)
{
	close_auto(&elf->fd);
	elf_file__close(elf);
}

static int open_own(const struct debug_object *object, enum wanted_kind kind)
{
	return open_dso(object->context->finder, object->context->catalog, object->id, kind);
}

static const char *path_of(const struct debug_object *object)
{
	return catalog__string(object->context->catalog, object->dso.path);
}

/* For vaddr_of. */
static void prepare_addresses(struct debug_object *object, struct elf_file *debug)
{
	AUTO(close_elf) struct elf_file binary = { .fd = -1 };

	if (object->tried_addresses)
		return;
	object->tried_addresses = true;
	if (dso_kind__is_kernel(object->dso.kind))
		anchors__load(&object->anchors, debug);
	else if (open_elf(&binary, open_own(object, WANT_BINARY)))
		layout__from_binary(&object->layout, &binary);
	else
		layout__from_mappings(&object->layout, debug, &object->context->mapped,
				      path_of(object));
}

static bool find_anchor(struct debug_object *object, const struct frame *frame, uint64_t *vaddr)
{
	const struct catalog *catalog = object->context->catalog;
	struct symbol symbol = catalog__symbol(catalog, frame->symbol);
	uint64_t into = frame->offset - symbol.start;
	struct anchor anchor;

	if (!frame->symbol ||
	    !anchors__find(&object->anchors, catalog__string(catalog, symbol.name), &anchor))
		return false;
	*vaddr = anchor.vaddr + into;
	return into < anchor.size;
}

/*
 * The kernel lays out a module's sections as it likes, so only a function's name can lead back. Its
 * own code is found by the distance from `_stext`; without a build-id, the name must agree too.
 */
static bool vaddr_of(struct debug_object *object, const struct frame *frame, uint64_t *vaddr)
{
	struct anchor text;
	uint64_t by_name;

	if (object->dso.kind == DSO_MODULE)
		return find_anchor(object, frame, vaddr);
	if (object->dso.kind != DSO_KERNEL)
		return layout__vaddr(&object->layout, frame->offset, vaddr);
	if (!anchors__find(&object->anchors, "_stext", &text))
		return false;
	*vaddr = text.vaddr + frame->offset;
	return object->dso.build_id.size ||
	       (find_anchor(object, frame, &by_name) && by_name == *vaddr);
}

/* Without a build-id, only a file that has named the frame already is known to be the right one. */
static bool can_be_traced(const struct debug_object *object, const struct frame *frame)
{
	if (frame->symbol)
		return true;
	return object->dso.build_id.size && object->dso.kind != DSO_MODULE &&
	       frame->miss != MISS_KERNEL_HIDDEN && frame->miss != MISS_DAMAGED &&
	       frame->miss != MISS_LOST_EVENTS && frame->miss != MISS_UNKNOWN_RECORD;
}

static void load_symbols(struct debug_object *object)
{
	AUTO(close_elf) struct elf_file debug = { .fd = -1 };
	AUTO(close_elf) struct elf_file binary = { .fd = -1 };
	bool has_sizeless = false;

	object->tried_symbols = true;
	if (!open_elf(&debug, open_own(object, WANT_DEBUG)))
		return;
	symtab__add_elf(&object->symtab, &debug);
	if (debug.error)
		symtab__clear(&object->symtab);
	vec_for_each(entry, &object->symtab.entries)
		has_sizeless |= entry->flags & SYMBOL_SIZELESS;
	if (has_sizeless && open_elf(&binary, open_own(object, WANT_BINARY)) &&
	    elf_file__is_x86(&binary)) {
		eh_frame__load(&object->eh_frame, &binary);
		bare_code__load(&object->bare_code, &binary, &object->eh_frame,
				(struct vaddr_range){ 0 });
	}
	symtab__finish(&object->symtab, &object->eh_frame);
	prepare_addresses(object, &debug);
}

/* Without a size, a symbol could reach over code that has none. Only the binary can tell. */
static void settle_size(const struct debug_object *object, struct symtab_entry *entry)
{
	if (!object->eh_frame.word)
		entry->size = 0;
	else if (!eh_frame__find(&object->eh_frame, entry->start))
		entry->size = bare_code__extent(&object->bare_code, entry->start, entry->size);
	entry->flags &= ~SYMBOL_SIZELESS;
}

static bool name_from_debug_file(struct debug_object *object, const struct frame *frame,
				 struct image_symbol *symbol)
{
	uint64_t vaddr;

	if (!object->tried_symbols)
		load_symbols(object);
	if (!vaddr_of(object, frame, &vaddr))
		return false;
	struct symtab_entry *entry = symtab__find(&object->symtab, vaddr);

	if (!entry || vaddr - entry->start > frame->offset)
		return false;
	if (entry->flags & SYMBOL_SIZELESS)
		settle_size(object, entry);
	if (vaddr - entry->start >= entry->size)
		return false;
	*symbol = (struct image_symbol){ entry->name, frame->offset - (vaddr - entry->start),
					 &object->symtab, entry };
	return *entry->name;
}

const struct image *debug_object__image(struct debug_object *object)
{
	if (!object->tried_image) {
		AUTO(close) int fd = open_own(object, WANT_BINARY);

		object->tried_image = true;
		if (fd >= 0)
			image__from_fd(fd, &object->image);
	}
	return object->image;
}

static bool name_from_binary(struct debug_object *object, const struct frame *frame,
			     struct image_symbol *symbol)
{
	return debug_object__image(object) &&
	       image__find_symbol(object->image, frame->offset, symbol);
}

bool debug_object__name(struct debug_object *object, const struct frame *frame,
			struct image_symbol *symbol)
{
	bool binary_was_read = frame->miss == MISS_NO_SYMBOL || object->dso.kind == DSO_KERNEL;

	return can_be_traced(object, frame) &&
	       (name_from_debug_file(object, frame, symbol) ||
		(!binary_was_read && name_from_binary(object, frame, symbol)));
}

/* A relative link counts from the folder of the debug file itself. */
static char *supplement_path(int fd, const char *link)
{
	AUTO(free) char *self = xasprintf("/proc/self/fd/%d", fd);
	char path[PATH_MAX] = "";

	if (*link == '/' || readlink(self, path, sizeof(path) - 1) <= 0 || *path != '/')
		return xstrdup(link);
	*strrchr(path, '/') = 0;
	return xasprintf("%s/%s", path, link);
}

static void load_supplement(struct debug_object *object, int fd)
{
	struct debug_context *context = object->context;
	AUTO(close_elf) struct elf_file elf = { .fd = -1 };
	struct identity identity;

	if (identity__read(fd, &identity) || !identity.supplement.build_id.size)
		return;
	AUTO(free) char *path = supplement_path(fd, identity.supplement.path);
	struct wanted_file wanted = { WANT_DEBUG, path, identity.supplement.build_id };

	if (open_elf(&elf, finder__open(context->finder, &wanted)) &&
	    !sections__load(&elf, &context->dwarf_budget, &object->supplement))
		dwarf_setalt(object->sections->dwarf, object->supplement->dwarf);
	else
		log_warning(
			"some inlined calls in %s are left out: its debug file needs %s (build-id %s), which is missing, damaged or of another build",
			path_of(object), path, build_id__format(&wanted.build_id).text);
}

static bool open_split_file(struct split_files *files, const char *path, struct elf_file *elf)
{
	struct debug_object *object = container_of(files, struct debug_object, split_files);

	return open_elf(elf, finder__open_path(object->context->finder, path));
}

static void load_dwarf(struct debug_object *object)
{
	AUTO(close_elf) struct elf_file debug = { .fd = -1 };

	object->tried_dwarf = true;
	if (!open_elf(&debug, open_own(object, WANT_DEBUG)))
		return;
	int err = sections__load(&debug, &object->context->dwarf_budget, &object->sections);

	if (err == -EFBIG)
		log_warning(
			"%s gets no source lines: its debug information is too large (the limit for all objects together is %s)",
			path_of(object), format_size(dwarf_memory_limit()).text);
	else if (err == -EBADMSG)
		log_warning(
			"%s gets no source lines: its debug information is damaged; install or build it again",
			path_of(object));
	if (err)
		return;
	load_supplement(object, debug.fd);
	object->split_files = (struct split_files){ open_split_file, path_of(object),
						    &object->context->dwarf_budget };
	object->units = units__new(object->sections, &debug, &object->split_files);
	prepare_addresses(object, &debug);
}

static struct units *units_of(struct debug_object *object)
{
	if (!object->tried_dwarf)
		load_dwarf(object);
	return object->units;
}

static bool described_vaddr(struct debug_object *object, const struct frame *frame, uint64_t *vaddr)
{
	return can_be_traced(object, frame) && units_of(object) && vaddr_of(object, frame, vaddr);
}

static struct go_lines *go_lines_of(struct debug_object *object)
{
	AUTO(close_elf) struct elf_file binary = { .fd = -1 };

	if (!object->tried_go && open_elf(&binary, open_own(object, WANT_BINARY)) &&
	    (object->go_lines = go_lines__new(&binary, &object->context->dwarf_budget)))
		prepare_addresses(object, &binary);
	object->tried_go = true;
	return object->go_lines;
}

bool debug_object__source_frames(struct debug_object *object, const struct frame *frame,
				 struct source_frames *sources)
{
	uint64_t vaddr;

	if (described_vaddr(object, frame, &vaddr) && units__find(object->units, vaddr, sources))
		return true;
	return object->dso.kind == DSO_FILE && can_be_traced(object, frame) &&
	       go_lines_of(object) && vaddr_of(object, frame, &vaddr) &&
	       go_lines__find(object->go_lines, vaddr, sources);
}

struct jumps *debug_object__jumps(struct debug_object *object)
{
	AUTO(close_elf) struct elf_file binary = { .fd = -1 };

	if (!object->tried_jumps && units_of(object) &&
	    open_elf(&binary, open_own(object, WANT_BINARY)))
		object->jumps = jumps__new(object->units, &binary, &object->context->dwarf_budget);
	object->tried_jumps = true;
	return object->jumps;
}

bool debug_object__call(struct debug_object *object, const struct frame *frame, struct jump *call)
{
	struct call_site site;
	uint64_t vaddr;

	/* Where a compiler describes no calls, the code need not be read. */
	return object->dso.kind == DSO_FILE && described_vaddr(object, frame, &vaddr) &&
	       units__call_site(object->units, vaddr, vaddr + 1, &site) &&
	       debug_object__jumps(object) && jumps__call(object->jumps, vaddr, call);
}

bool debug_object__entry(struct debug_object *object, const struct frame *frame, uint64_t *vaddr)
{
	uint64_t start = frame->symbol
				 ? catalog__symbol(object->context->catalog, frame->symbol).start
				 : frame->offset - frame->into;

	if (object->dso.kind != DSO_FILE || !can_be_traced(object, frame))
		return false;
	if (described_vaddr(object, frame, vaddr) && units__entry(object->units, *vaddr, vaddr))
		return true;
	return debug_object__image(object) && image__vaddr(object->image, start, vaddr);
}

struct exported debug_object__export(struct debug_object *object, const char *name)
{
	if (!debug_object__image(object))
		return (struct exported){ EXPORT_AMBIGUOUS };
	return exported_names__find(&object->exports, object->image, name);
}

uint64_t debug_object__file_off(const struct debug_object *object, uint64_t vaddr)
{
	return layout__file_off(&object->layout, vaddr);
}

struct debug_object *debug_object__new(struct debug_context *context, uint32_t dso)
{
	struct debug_object *object = xcalloc(1, sizeof(*object));

	object->context = context;
	object->id = dso;
	object->dso = catalog__dso(context->catalog, dso);
	return object;
}

void debug_object__free(struct debug_object *object)
{
	if (!object)
		return;
	exported_names__clear(&object->exports);
	jumps__free(object->jumps);
	go_lines__free(object->go_lines);
	units__free(object->units);
	split_files__release(&object->split_files);
	sections__free(object->sections);
	sections__free(object->supplement);
	anchors__clear(&object->anchors);
	vec_free(&object->layout);
	bare_code__clear(&object->bare_code);
	eh_frame__clear(&object->eh_frame);
	symtab__clear(&object->symtab);
	image__free(object->image);
	free(object);
}

struct debug_object *debug_context__object(struct debug_context *context, uint32_t dso)
{
	vec_extend(&context->objects, (size_t)dso + 1);
	if (!context->objects.items[dso])
		context->objects.items[dso] = debug_object__new(context, dso);
	return context->objects.items[dso];
}

void debug_context__release(struct debug_context *context)
{
	vec_for_each(object, &context->objects)
		debug_object__free(*object);
	vec_free(&context->objects);
	mapped_parts__clear(&context->mapped);
}
