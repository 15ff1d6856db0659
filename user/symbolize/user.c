#include "symbolize/user.h"

#include <stdlib.h>

#include "object/binary.h"
#include "store/debug_symbols.h"
#include "symbolize/memo.h"

#define DSO_SLOTS 1024

/* The object for a file under one path. */
struct dso_slot {
	uint64_t generation, serial, path_hash;
	uint32_t dso;
};

struct user_symbolizer {
	struct catalog *catalog;
	struct jit *jit; /* may be NULL */
	const struct jit_sample *sample;
	struct dso_slot dsos[DSO_SLOTS];
	struct frame_memo memo;
};

static enum dso_kind kind_of(const struct mapped_file *file)
{
	if (!strcmp(file->path, "[vdso]"))
		return DSO_VDSO;
	return file->path[0] == '[' || !strcmp(file->path, "//anon") ? DSO_ANON : DSO_FILE;
}

static struct image *image_of(const struct mapped_file *file, enum miss *why)
{
	if (file->binary)
		return file->binary->ops->load(file->binary, why);
	*why = kind_of(file) == DSO_ANON ? MISS_ANONYMOUS : MISS_FILE_GONE;
	return NULL;
}

static uint32_t add_dso(struct catalog *catalog, const struct mapped_file *file,
			const struct image *image)
{
	struct dso dso = { .kind = kind_of(file), .size = file->binary ? file->binary->size : 0 };
	const char *slash = strrchr(file->path, '/');
	const char *name = slash ? slash + 1 : file->path;
	const uint8_t *build_id;

	dso.name = catalog__add_string(catalog, dso.kind == DSO_ANON && slash ? "[anon]" : name);
	dso.path = catalog__add_string(catalog, file->path);
	if (image && (dso.build_id.size = min_u64(image__build_id(image, &build_id), BUILD_ID_MAX)))
		memcpy(dso.build_id.bytes, build_id, dso.build_id.size);
	else if (file->binary)
		dso.build_id = file->binary->digest;
	return catalog__add_dso(catalog, &dso);
}

static size_t dso_index(const struct mapped_file *file)
{
	return (file->binary->serial + file->path_hash) % DSO_SLOTS;
}

static uint32_t known_dso(const struct user_symbolizer *symbolizer, const struct mapped_file *file)
{
	const struct dso_slot *slot = &symbolizer->dsos[dso_index(file)];

	return slot->generation == catalog__generation(symbolizer->catalog) &&
			       slot->serial == file->binary->serial &&
			       slot->path_hash == file->path_hash
		       ? slot->dso
		       : 0;
}

static uint32_t dso_of(struct user_symbolizer *symbolizer, const struct mapped_file *file,
		       const struct image *image)
{
	struct dso_slot *slot = &symbolizer->dsos[dso_index(file)];

	if (!known_dso(symbolizer, file))
		*slot = (struct dso_slot){ catalog__generation(symbolizer->catalog),
					   file->binary->serial, file->path_hash,
					   add_dso(symbolizer->catalog, file, image) };
	return slot->dso;
}

uint32_t user_symbolizer__known_frame(const struct user_symbolizer *symbolizer,
				      const struct mapping *mapping, uint64_t address)
{
	uint64_t serial = mapping->file->binary->serial,
		 offset = mapping__file_offset(mapping, address);
	const struct memo_slot *slot =
		&symbolizer->memo.slots[frame_memo__index(&symbolizer->memo, serial, offset)];
	uint32_t dso = known_dso(symbolizer, mapping->file);

	return dso && memo_slot__is(slot, serial, dso, offset) ? slot->frame : 0;
}

static uint32_t named_frame(struct user_symbolizer *symbolizer, struct mapped_file *file,
			    const struct image *image, uint64_t file_off)
{
	struct catalog *catalog = symbolizer->catalog;
	struct frame frame = { .dso = dso_of(symbolizer, file, image), .offset = file_off };
	struct memo_slot *slot =
		frame_memo__slot(&symbolizer->memo, file->binary->serial, frame.dso, file_off);
	struct image_symbol symbol;

	if (slot->frame)
		return slot->frame;
	if (image__find_symbol(image, file_off, &symbol) ||
	    debug_symbols__find(file->binary->debug_symbols, file_off, &symbol)) {
		AUTO(free) char *name = image_symbol__full_name(&symbol);

		frame.symbol = catalog__add_symbol(
			catalog, &(struct symbol){ .dso = frame.dso,
						   .name = catalog__add_string(catalog, name),
						   .start = symbol.start_off });
	} else {
		uint32_t into = image__offset_in_fde(image, file_off);

		frame.miss = MISS_NO_SYMBOL;
		frame.into = into <= FRAME_MAX_INTO ? into : 0;
	}
	return slot->frame = catalog__add_frame(catalog, &frame);
}

bool user_symbolizer__find_jit_code(struct user_symbolizer *symbolizer,
				    const struct mapping *mapping, uint64_t address,
				    struct jit_code *code)
{
	return symbolizer->jit && symbolizer->sample->space && mapping->file->is_memory &&
	       jit__find(symbolizer->jit, symbolizer->sample, address, code);
}

const struct mapping *user_symbolizer__moved_from(struct user_symbolizer *symbolizer,
						  const struct mapping *mapping)
{
	if (!symbolizer->jit || !symbolizer->sample->space || mapping->file->binary)
		return NULL;
	return jit__moved_from(symbolizer->jit, symbolizer->sample, mapping);
}

const struct code_page *user_symbolizer__code_page(struct user_symbolizer *symbolizer,
						   uint64_t address, bool is_fresh)
{
	if (!symbolizer->jit || !symbolizer->sample->space)
		return NULL;
	return jit__code_page(symbolizer->jit, symbolizer->sample, address, is_fresh);
}

uint32_t user_symbolizer__frame(struct user_symbolizer *symbolizer, const struct mapping *mapping,
				uint64_t address)
{
	enum miss why = MISS_NONE;
	struct image *image = image_of(mapping->file, &why);
	struct jit_code code;

	frame_memo__follow(&symbolizer->memo, symbolizer->catalog);
	if (image)
		return named_frame(symbolizer, mapping->file, image,
				   mapping__file_offset(mapping, address));
	if (user_symbolizer__find_jit_code(symbolizer, mapping, address, &code))
		return jit_code__frame(&code, address, symbolizer->catalog);
	/* A memfd that could not be read may be a program, and counts as a file. */
	if (mapping->file->is_memory && why != MISS_FILE_UNREADABLE)
		return anonymous_frame(symbolizer->catalog, address);
	struct frame frame = {
		.dso = add_dso(symbolizer->catalog, mapping->file, NULL),
		.offset = why == MISS_ANONYMOUS ? address : mapping__file_offset(mapping, address),
		.miss = why,
	};

	return catalog__add_frame(symbolizer->catalog, &frame);
}

void user_symbolizer__use_jit(struct user_symbolizer *symbolizer, struct jit *jit,
			      const struct jit_sample *sample)
{
	symbolizer->jit = jit;
	symbolizer->sample = sample;
}

uint32_t user_symbolizer__move_leaf(struct user_symbolizer *symbolizer, const struct space *space,
				    uint32_t id, uint64_t address)
{
	struct catalog *catalog = symbolizer->catalog;
	const struct mapping *mapping = space__find(space, address);

	if (!id || !mapping)
		return id;
	struct stack stack = catalog__stack(catalog, id);
	uint32_t frame = user_symbolizer__frame(symbolizer, mapping, address);
	uint32_t symbol = catalog__frame(catalog, frame).symbol;

	return symbol && symbol == catalog__frame(catalog, stack.frame).symbol
		       ? catalog__add_stack(catalog, stack.callers, frame)
		       : id;
}

struct user_symbolizer *user_symbolizer__new(struct catalog *catalog)
{
	struct user_symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	symbolizer->catalog = catalog;
	return symbolizer;
}

void user_symbolizer__free(struct user_symbolizer *symbolizer)
{
	free(symbolizer);
}
