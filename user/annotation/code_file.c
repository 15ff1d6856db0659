#include "annotation/code_file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "debuginfo/relocatable.h"
#include "object/demangle.h"
#include "object/image_parts.h"

struct code_file {
	const struct catalog *catalog;
	uint32_t dso;
	enum dso_kind kind;
	int error; /* of opening it */
	struct elf_file elf;
	struct stat opened;
	struct link_table links;
	const struct image *image; /* of user code */
	struct anchors anchors; /* of the kernel or a module */
	struct debug_object *debug;
};

struct extent {
	uint64_t vaddr, size;
	uint64_t start; /* in a frame's terms */
};

static int load(struct code_file *file, struct finder *finder)
{
	struct elf_file *elf = &file->elf;

	elf->fd = open_dso(finder, file->catalog, file->dso, WANT_BINARY);
	if (elf->fd < 0)
		return elf->fd;
	if (fstat(elf->fd, &file->opened))
		return -ENOENT;
	elf->size = file->opened.st_size;
	if (elf_file__open(elf) || !elf_file__is_x86(elf))
		return -ENOEXEC;
	relocatable__place(elf);
	link_table__load(&file->links, elf);
	if (dso_kind__is_kernel(file->kind)) {
		anchors__load(&file->anchors, elf);
		return 0;
	}
	file->image = debug_object__image(file->debug);
	return file->image ? 0 : -ENOEXEC;
}

struct code_file *code_file__new(struct debug_context *context, uint32_t dso)
{
	struct code_file *file = xcalloc(1, sizeof(*file));

	file->catalog = context->catalog;
	file->dso = dso;
	file->kind = catalog__dso(context->catalog, dso).kind;
	file->debug = debug_context__object(context, dso);
	file->error = load(file, context->finder);
	return file;
}

void code_file__free(struct code_file *file)
{
	if (!file)
		return;
	anchors__clear(&file->anchors);
	link_table__clear(&file->links);
	close_auto(&file->elf.fd);
	elf_file__close(&file->elf);
	free(file);
}

static bool find_user_symbol(struct code_file *file, uint64_t file_off, struct image_symbol *symbol)
{
	struct frame frame = { file->dso, .offset = file_off, .miss = MISS_NO_SYMBOL };

	return image__find_symbol(file->image, file_off, symbol) ||
	       debug_object__name(file->debug, &frame, symbol);
}

static bool find_user_extent(struct code_file *file, const struct frame *frame,
			     struct extent *extent)
{
	const struct image *image = file->image;
	struct image_symbol symbol;
	uint64_t vaddr;

	if (!image__vaddr(image, frame->offset, &vaddr))
		return false;
	const struct go_function *go = go_table__find(&image->go_table, vaddr);
	const struct fde_range *fde = eh_frame__find(&image->eh_frame, vaddr);

	if (go)
		*extent = (struct extent){ image->go_table.text_vaddr + go->start, go->size };
	else if (find_user_symbol(file, frame->offset, &symbol) && symbol.entry)
		*extent = (struct extent){ symbol.entry->start, symbol.entry->size };
	else if (fde)
		*extent = (struct extent){ fde->start, fde->size };
	else
		return false;
	extent->start = frame->offset - (vaddr - extent->vaddr);
	return true;
}

/* The kernel lays out a module's sections as it likes, so only a function's name can lead back. */
static bool find_kernel_extent(struct code_file *file, const struct frame *frame,
			       struct extent *extent)
{
	const struct link_table *links = &file->links;
	const char *name =
		catalog__string(file->catalog, catalog__symbol(file->catalog, frame->symbol).name);
	bool is_module = file->kind == DSO_MODULE;
	struct anchor anchor;

	if (!frame->symbol || !anchors__find(&file->anchors, is_module ? name : "_stext", &anchor))
		return false;
	uint64_t vaddr = anchor.vaddr + (is_module ? 0 : frame->offset);
	size_t next = vec_count_up_to(&links->symbols, vaddr, vaddr);

	if (!next || links->symbols.items[next - 1].vaddr != vaddr)
		return false;
	*extent = (struct extent){ vaddr, links->symbols.items[next - 1].size, frame->offset };
	/* A label in assembly has no size. Like kallsyms, take it to reach the next symbol. */
	if (!extent->size && next < links->symbols.count)
		extent->size = links->symbols.items[next].vaddr - vaddr;
	return true;
}

/* Gives how many bytes can be read from there on. */
static uint64_t locate(const struct elf_file *elf, struct function_bytes *code, uint64_t *file_off)
{
	if (elf->segments.count)
		return elf_file__locate(elf, code->vaddr, file_off);
	vec_for_each(section, &elf->sections) {
		uint64_t into = code->vaddr - section->sh_addr;

		if (section->sh_type == SHT_PROGBITS && section->sh_flags & SHF_EXECINSTR &&
		    into < section->sh_size) {
			code->address = into;
			*file_off = section->sh_offset + into;
			return section->sh_size - into;
		}
	}
	return 0;
}

static bool was_overwritten(const struct code_file *file)
{
	struct stat now;

	return fstat(file->elf.fd, &now) || now.st_size != file->opened.st_size ||
	       memcmp(&now.st_mtim, &file->opened.st_mtim, sizeof(now.st_mtim));
}

int code_file__read(struct code_file *file, const struct frame *frame, struct function_bytes *code)
{
	struct elf_file *elf = &file->elf;
	struct extent extent;
	uint64_t file_off = 0;

	if (file->error)
		return file->error;
	if (!(file->image ? find_user_extent : find_kernel_extent)(file, frame, &extent))
		return -ERANGE;
	*code = (struct function_bytes){
		.word = elf->word, extent.start, extent.vaddr, extent.vaddr
	};
	uint64_t size = min_u64(extent.size, locate(elf, code, &file_off));

	if (!size || size > MAX_FUNCTION_SIZE)
		return size ? -EFBIG : -ERANGE;
	/* The budget is for one question, and this file may be asked any number. */
	elf->budget = ELF_MAX_READ;
	elf->error = 0;
	AUTO(free) uint8_t *bytes = elf_file__load(elf, file_off, size);

	if (!bytes || was_overwritten(file))
		return -ESTALE;
	code->bytes = MOVE(bytes);
	code->size = size;
	return 0;
}

char *spell_symbol(const char *symbol, int64_t into)
{
	AUTO(free) char *head = xstrndup(symbol, SYMTAB_MAX_NAME);
	AUTO(free) char *readable = demangle(head);

	if (!into)
		return xstrdup(readable ?: head);
	return xasprintf("%s%c0x%" PRIx64, readable ?: head, into < 0 ? '-' : '+',
			 into < 0 ? -(uint64_t)into : (uint64_t)into);
}

char *code_file__name(struct code_file *file, uint64_t vaddr)
{
	const struct link_symbol *linked = link_table__symbol(&file->links, vaddr);
	struct image_symbol symbol;
	uint64_t file_off;

	if (file->image && elf_file__locate(&file->elf, vaddr, &file_off) &&
	    find_user_symbol(file, file_off, &symbol)) {
		AUTO(free) char *name = image_symbol__full_name(&symbol);

		return spell_symbol(name, (int64_t)(file_off - symbol.start_off));
	}
	return linked ? spell_symbol(linked->name, (int64_t)(vaddr - linked->vaddr)) : NULL;
}

const struct link_table *code_file__links(const struct code_file *file)
{
	return &file->links;
}

struct debug_object *code_file__debug(const struct code_file *file)
{
	return file->debug;
}
