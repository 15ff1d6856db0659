#include "symbolize/user.h"

#include <stdlib.h>

#include "object/binary.h"
#include "runtime/runtime.h"
#include "symbolize/memo.h"

struct user_symbolizer {
	struct unwind_space lookup;
	const struct space *space; /* during a walk */
	const struct mapping *recent; /* the previous frame's, which usually holds the next too */
	struct catalog *catalog;
	struct jit *jit; /* may be NULL */
	const struct jit_sample *sample;
	struct frame_memo memo;
	struct call_sites sites;
	struct rule_cache rules;
	uint32_t ids[STACK_MAX_FRAMES];
	struct unwind_frame frames[STACK_MAX_FRAMES];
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

static void follow_catalog(struct user_symbolizer *symbolizer)
{
	if (frame_memo__follow(&symbolizer->memo, symbolizer->catalog))
		memset(&symbolizer->sites, 0, sizeof(symbolizer->sites));
}

static uint32_t dso_of(struct user_symbolizer *symbolizer, struct mapped_file *file,
		       const struct image *image)
{
	if (file->memo.generation != symbolizer->memo.generation) {
		file->memo.generation = symbolizer->memo.generation;
		file->memo.dso = add_dso(symbolizer->catalog, file, image);
	}
	return file->memo.dso;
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
	if (image__find_symbol(image, file_off, &symbol)) {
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

/* A file has a frame for each path that it is mapped under, so a label holds for one object. */
static uint32_t frame_in_file(struct user_symbolizer *symbolizer, const struct unwind_frame *frame)
{
	const struct code_place *place = &frame->place;
	struct mapped_file *file = ((const struct mapping *)place->cookie)->file;
	struct call_site *site = frame->site;

	if (!site || !call_site__is(site, place->owner, place->file_off))
		return named_frame(symbolizer, file, place->image, place->file_off);
	uint32_t dso = dso_of(symbolizer, file, place->image);

	if (site->label_scope != dso) {
		site->label_scope = dso;
		site->label = named_frame(symbolizer, file, place->image, place->file_off);
	}
	return site->label;
}

static uint64_t file_offset(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

/* .NET and others write their code through a second mapping of a memfd. */
static bool find_jit_code(struct user_symbolizer *symbolizer, const struct mapping *mapping,
			  uint64_t address, struct jit_code *code)
{
	const char *path = mapping->file->path;

	return symbolizer->jit && symbolizer->sample->space &&
	       (!strcmp(path, "//anon") || !strncmp(path, "/memfd:", strlen("/memfd:"))) &&
	       jit__find(symbolizer->jit, symbolizer->sample, address, code);
}

uint32_t user_symbolizer__frame(struct user_symbolizer *symbolizer, const struct mapping *mapping,
				uint64_t address)
{
	enum miss why = MISS_NONE;
	struct image *image = image_of(mapping->file, &why);
	struct jit_code code;

	follow_catalog(symbolizer);
	if (image)
		return named_frame(symbolizer, mapping->file, image, file_offset(mapping, address));
	if (find_jit_code(symbolizer, mapping, address, &code))
		return jit_code__frame(&code, address, symbolizer->catalog);
	struct frame frame = {
		.dso = add_dso(symbolizer->catalog, mapping->file, NULL),
		.offset = why == MISS_ANONYMOUS ? address : file_offset(mapping, address),
		.miss = why,
	};

	return catalog__add_frame(symbolizer->catalog, &frame);
}

static bool find_place(struct unwind_space *lookup, uint64_t address, struct code_place *place)
{
	struct user_symbolizer *symbolizer = container_of(lookup, struct user_symbolizer, lookup);
	const struct mapping *mapping = symbolizer->recent;
	enum miss why;

	if (!mapping || address < mapping->start || address >= mapping->end)
		mapping = symbolizer->recent = space__find(symbolizer->space, address);
	if (!mapping)
		return false;
	struct image *image = image_of(mapping->file, &why);

	*place = (struct code_place){ .image = image,
				      .file_off = file_offset(mapping, address),
				      .cookie = (void *)mapping,
				      .owner = image ? mapping->file->binary->serial : 0,
				      .start = mapping->start,
				      .size = mapping->end - mapping->start };
	return true;
}

static struct jit_frame describe_frame(struct unwind_space *lookup, uint64_t address)
{
	struct user_symbolizer *symbolizer = container_of(lookup, struct user_symbolizer, lookup);
	struct jit_code code = { 0 };
	struct code_place place;

	if (find_place(lookup, address, &place))
		find_jit_code(symbolizer, place.cookie, address, &code);
	return code.frame;
}

void user_symbolizer__use_jit(struct user_symbolizer *symbolizer, struct jit *jit,
			      const struct jit_sample *sample)
{
	symbolizer->jit = jit;
	symbolizer->sample = sample;
	symbolizer->lookup.describe = describe_frame;
}

uint32_t user_symbolizer__stack(struct user_symbolizer *symbolizer, const struct space *space,
				enum miss unmapped, const struct unwind_input *input,
				enum stack_end *end)
{
	struct catalog *catalog = symbolizer->catalog;
	size_t count;

	follow_catalog(symbolizer);
	symbolizer->space = space;
	symbolizer->recent = NULL;
	*end = unwind(input, &symbolizer->lookup, symbolizer->frames, &count);
	for (size_t i = count; i--;) {
		const struct unwind_frame *found = &symbolizer->frames[i];
		uint32_t *id = &symbolizer->ids[i];

		if (!found->mapped)
			*id = catalog__add_frame(catalog, &(struct frame){ .miss = unmapped });
		else if (found->place.image)
			*id = frame_in_file(symbolizer, found);
		else
			*id = user_symbolizer__frame(symbolizer, found->place.cookie,
						     found->address);
	}
	return catalog__add_frames(catalog, symbolizer->ids, count);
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

	symbolizer->lookup.find = find_place;
	symbolizer->lookup.sites = &symbolizer->sites;
	symbolizer->lookup.rules = &symbolizer->rules;
	symbolizer->lookup.helpers = runtimes__unwind_helpers();
	symbolizer->catalog = catalog;
	return symbolizer;
}

void user_symbolizer__free(struct user_symbolizer *symbolizer)
{
	free(symbolizer);
}
