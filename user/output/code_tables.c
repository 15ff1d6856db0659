/*
 * A frame is a file and an offset, whichever process ran it. So each object gets one mapping, at an
 * invented address unless the format chooses one.
 */
#include "output/code_tables.h"

#include "base/text.h"
#include "store/build_id.h"

/* Anonymous code keeps its real addresses, which lie below the invented ones. */
#define INVENTED_BASE (1ULL << 48)
#define INVENTED_SPAN (1ULL << 36)

/* A location is found link by link, from its innermost frame. */
struct link {
	uint32_t inner, frame;
};

void code_tables__init(struct code_tables *tables, const struct code_format *format,
		       const struct catalog *catalog, const struct profile *profile)
{
	*tables = (struct code_tables){ format, catalog, profile,
					.functions = INTERN_OF(struct code_function),
					.links = INTERN_OF(struct link) };
	code_tables__string(tables, "");
}

void code_tables__release(struct code_tables *tables)
{
	strings__clear(&tables->strings);
	intern__clear(&tables->functions);
	intern__clear(&tables->links);
	u64map__clear(&tables->mapping_by_dso);
	u64map__clear(&tables->location_by_link);
	vec_free(&tables->bases);
	vec_free(&tables->location.lines);
}

uint32_t code_tables__string(struct code_tables *tables, const char *text)
{
	AUTO(free) char *safe = xstrdup(text);
	size_t known = tables->strings.texts.count;

	text_sanitize(safe);
	uint32_t id = strings__add(&tables->strings, safe, strlen(safe));

	if (id == known)
		tables->format->string(tables, safe);
	return id;
}

static uint32_t add_mapping(struct code_tables *tables, struct dso dso,
			    const struct code_segment *code)
{
	struct build_id_text build_id = build_id__format(&dso.build_id);
	uint32_t file = dso.kind == DSO_FILE && dso.path ? dso.path : dso.name;
	uint32_t id = tables->bases.count + 1;
	struct code_mapping mapping = {
		.id = id,
		.file = code_tables__string(tables, catalog__string(tables->catalog, file)),
		.segment = { INVENTED_BASE + id * INVENTED_SPAN, 0, INVENTED_SPAN / 2 },
		.build_id = build_id__is_digest(&dso.build_id) ? "" : build_id.text,
	};

	if (code || dso.kind == DSO_ANON || dso.kind == DSO_LANGUAGE)
		mapping.segment = code ? *code : (struct code_segment){ 0, 0, INVENTED_BASE };
	vec_push(&tables->bases, mapping.segment.elf_vaddr - mapping.segment.file_off);
	tables->format->mapping(tables, &mapping);
	return id;
}

uint32_t code_tables__mapping(struct code_tables *tables, uint32_t dso,
			      const struct code_segment *code)
{
	if (dso && !u64map__get(&tables->mapping_by_dso, dso))
		u64map__set(&tables->mapping_by_dso, dso,
			    add_mapping(tables, catalog__dso(tables->catalog, dso), code));
	return u64map__get(&tables->mapping_by_dso, dso);
}

/* pprof rewrites a name that equals its system name, so that is given only where it differs. */
static uint32_t add_function(struct code_tables *tables, const struct named_frame *frame)
{
	const struct catalog *catalog = tables->catalog;
	const struct names *names = &tables->profile->names;
	const char *name = names__text(names, names__shown(names, frame->function));
	const char *system_name = catalog__string(
		catalog,
		catalog__symbol(catalog, catalog__frame(catalog, frame->frame).symbol).name);
	struct code_function function = { .start_line = frame->start_line };
	size_t known = tables->functions.count;

	function.name = code_tables__string(tables, name);
	function.system_name =
		code_tables__string(tables, strcmp(name, system_name) ? system_name : "");
	function.file = code_tables__string(tables, names__text(names, frame->file));
	uint32_t id = intern__add(&tables->functions, &function) + 1;

	if (id > known)
		tables->format->function(tables, id, &function);
	return id;
}

static uint32_t add_location(struct code_tables *tables)
{
	struct code_location *location = &tables->location;
	struct frame first = catalog__frame(tables->catalog, location->lines.items[0].frame.frame);

	location->id++;
	location->mapping = code_tables__mapping(tables, first.dso, NULL);
	location->address =
		first.offset + (location->mapping ? tables->bases.items[location->mapping - 1] : 0);
	vec_for_each(line, &location->lines)
		line->function = add_function(tables, &line->frame);
	tables->format->location(tables, location);
	return location->id;
}

void code_tables__put_stack(struct code_tables *tables, uint32_t stack, struct bytes *out)
{
	const struct profile *profile = tables->profile;

	for (uint32_t link = 0; stack;) {
		struct path_step step = paths__step(&profile->stacks, stack);
		struct named_frame frame = names__frame(&profile->names, step.item);

		stack = step.parent;
		link = intern__add(&tables->links, &(struct link){ link, step.item }) + 1;
		vec_push(&tables->location.lines, (struct code_line){ .frame = frame });
		if (stack && frame.function != frame.holder)
			continue;
		uint64_t location = u64map__get(&tables->location_by_link, link);

		if (!location) {
			location = add_location(tables);
			u64map__set(&tables->location_by_link, link, location);
		}
		bytes__put_uleb(out, location);
		tables->location.lines.count = link = 0;
	}
}
