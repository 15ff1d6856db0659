#include "pipeline/worker.h"

#include "object/binary.h"

#define PROCESS_SLOTS 1024
#define MAX_MOVED 16

struct known_process {
	uint64_t process;
	uint32_t landmarks;
};

struct drafted_frame {
	uint64_t address;
	uint32_t id; /* or 0 */
};

struct worker {
	bool is_drafting, has_given_up;
	VEC(struct drafted_frame) drafted;
	struct unwind_space lookup;
	const struct space *space; /* during a walk */
	const struct mapping *recent; /* the previous frame's, which usually holds the next too */
	const struct runtime *const *runtimes;
	struct user_symbolizer *symbolizer;
	struct splice splice;
	uint64_t generation;
	struct known_process processes[PROCESS_SLOTS];
	struct mapping moved[MAX_MOVED];
	size_t moved_count;
	struct call_sites sites;
	struct rule_cache rules;
	uint32_t ids[STACK_MAX_FRAMES];
	struct unwind_frame frames[STACK_MAX_FRAMES];
};

/* Code that was moved out of its file is given a mapping of that file, for the length of a walk. */
static const struct mapping *find_mapping(struct worker *worker, uint64_t address)
{
	const struct mapping *mapping = space__find(worker->space, address);

	if (!mapping || mapping->file->binary)
		return mapping;
	for (size_t i = 0; i < worker->moved_count; i++)
		if (worker->moved[i].start == mapping->start)
			return &worker->moved[i];
	const struct mapping *kept = user_symbolizer__moved_from(worker->symbolizer, mapping);

	if (!kept || worker->moved_count == MAX_MOVED)
		return mapping;
	worker->moved[worker->moved_count] =
		(struct mapping){ mapping->start, mapping->end,
				  mapping__file_offset(kept, mapping->start), kept->file };
	return &worker->moved[worker->moved_count++];
}

/* Anything but plain code in a file that has been read is left to the lead. */
static const struct mapping *find_plain_mapping(struct worker *worker, uint64_t address)
{
	const struct mapping *mapping = space__overlap(worker->space, address, address + 1);
	const struct binary *binary = mapping ? mapping->file->binary : NULL;
	const struct image *image = binary && binary->ops->peek ? binary->ops->peek(binary) : NULL;

	if (image && !(image__landmarks(image) & LANDMARKS_OF_RUNTIMES))
		return mapping;
	worker->has_given_up |= mapping != NULL;
	return NULL;
}

static bool find_place(struct unwind_space *lookup, uint64_t address, struct code_place *place)
{
	struct worker *worker = container_of(lookup, struct worker, lookup);
	const struct mapping *mapping = worker->recent;

	if (!mapping || address < mapping->start || address >= mapping->end)
		mapping =
			(worker->is_drafting ? find_plain_mapping : find_mapping)(worker, address);
	if (!mapping)
		return false;
	struct image *image = mapping__image(mapping);

	if (image && mapping != worker->recent)
		lookup->landmarks |= image__landmarks(image);
	worker->recent = mapping;
	*place = (struct code_place){ .image = image,
				      .file_off = mapping__file_offset(mapping, address),
				      .cookie = (void *)mapping,
				      .serial = image ? mapping->file->binary->serial : 0,
				      .start = mapping->start,
				      .size = mapping->end - mapping->start };
	return true;
}

static struct jit_frame describe_frame(struct unwind_space *lookup, uint64_t address)
{
	struct jit_code code = { 0 };
	struct code_place place;

	if (!container_of(lookup, struct worker, lookup)->is_drafting &&
	    find_place(lookup, address, &place))
		user_symbolizer__find_jit_code(
			container_of(lookup, struct worker, lookup)->symbolizer, place.cookie,
			address, &code);
	return code.frame;
}

static struct cursor read_code(struct unwind_space *lookup, uint64_t address, bool is_fresh,
			       uint64_t *hash)
{
	struct worker *worker = container_of(lookup, struct worker, lookup);
	const struct code_page *page =
		worker->is_drafting
			? NULL
			: user_symbolizer__code_page(worker->symbolizer, address, is_fresh);

	worker->has_given_up = true;
	if (!page)
		return (struct cursor){ 0 };
	*hash = page->hash;
	return (struct cursor){ page->bytes, page->size, address - page->start };
}

static uint32_t look_up_frame(const struct worker *worker, const struct worker *lead,
			      const struct unwind_frame *frame)
{
	return (worker->is_drafting ? user_symbolizer__known_frame(
					      lead->symbolizer, frame->place.cookie, frame->address)
				    : user_symbolizer__frame(lead->symbolizer, frame->place.cookie,
							     frame->address));
}

/* A file has a frame for each path that it is mapped under, so a label holds for one path. */
static uint32_t name_frame(const struct worker *worker, const struct worker *lead,
			   const struct unwind_frame *frame)
{
	const struct mapping *mapping = frame->place.cookie;
	struct call_site *site = frame->site;

	if (!site || !call_site__is(site, frame->place.serial, frame->place.file_off))
		return look_up_frame(worker, lead, frame);
	if (!site->label || site->label_scope != (uint32_t)mapping->file->path_hash) {
		site->label_scope = mapping->file->path_hash;
		site->label = look_up_frame(worker, lead, frame);
	}
	return site->label;
}

static uint32_t landmarks_of(const struct worker *worker, uint64_t process)
{
	const struct known_process *known = &worker->processes[process % PROCESS_SLOTS];

	return known->process == process ? known->landmarks : 0;
}

static void walk(struct worker *worker, const struct space *space, const struct unwind_input *input,
		 bool is_drafting)
{
	struct splice *splice = &worker->splice;

	if (worker->generation != catalog__generation(splice->catalog))
		memset(&worker->sites, 0, sizeof(worker->sites));
	worker->generation = catalog__generation(splice->catalog);
	worker->is_drafting = is_drafting;
	worker->has_given_up = false;
	worker->space = space;
	worker->recent = NULL;
	worker->moved_count = 0;
	worker->lookup.landmarks = landmarks_of(worker, input->process);
	splice->input = input;
	splice->end = unwind(input, &worker->lookup, worker->frames, &splice->native_count);
}

void worker__draft(struct worker *worker, const struct worker *lead, const struct space *space,
		   const struct unwind_input *input, struct draft *draft)
{
	const struct splice *splice = &worker->splice;

	if (landmarks_of(lead, input->process) & LANDMARKS_OF_RUNTIMES ||
	    (input->sections.size && !sections__find(input->sections, SECTION_GO).size))
		return;
	walk(worker, space, input, true);
	if (worker->has_given_up || !worker->frames[0].mapped)
		return;
	*draft = (struct draft){ worker, space->history, worker->generation,
				 .first = worker->drafted.count, .end = splice->end };
	for (size_t i = splice->native_count; i--;) {
		uint32_t id = name_frame(worker, lead, &worker->frames[i]);
		uint32_t stack = id && !draft->count
					 ? catalog__find_stack(splice->catalog, draft->callers, id)
					 : 0;

		draft->callers = stack ?: draft->callers;
		if (!stack) {
			vec_push(&worker->drafted,
				 (struct drafted_frame){ worker->frames[i].address, id });
			draft->count++;
		}
	}
}

uint32_t worker__finish(struct worker *lead, const struct space *space, const struct draft *draft)
{
	struct catalog *catalog = lead->splice.catalog;
	uint32_t stack = draft->callers;

	if (!draft->author || draft->history != space->history ||
	    draft->generation != catalog__generation(catalog))
		return 0;
	for (size_t i = 0; i < draft->count; i++) {
		const struct drafted_frame *frame = &draft->author->drafted.items[draft->first + i];

		stack = catalog__add_stack(
			catalog, stack,
			frame->id
				?: user_symbolizer__frame(lead->symbolizer,
							  space__find(space, frame->address),
							  frame->address));
	}
	return stack;
}

void worker__forget_drafts(struct worker *worker)
{
	worker->drafted.count = 0;
}

uint32_t worker__stack(struct worker *worker, const struct space *space, enum miss unmapped,
		       const struct unwind_input *input, enum stack_end *end)
{
	struct splice *splice = &worker->splice;

	walk(worker, space, input, false);
	splice->landmarks = worker->lookup.landmarks;
	worker->processes[input->process % PROCESS_SLOTS] =
		(struct known_process){ input->process, splice->landmarks };
	for (const struct runtime *const *runtime = worker->runtimes; *runtime; runtime++) {
		if ((*runtime)->add_frames)
			(*runtime)->add_frames(splice);
		if ((*runtime)->interpreter)
			interpreter__add_frames((*runtime)->interpreter, splice);
	}
	for (size_t i = splice->native_count; i--;) {
		if (splice->uses[i] != NATIVE_REPLACED)
			worker->ids[i] =
				worker->frames[i].mapped
					? name_frame(worker, worker, &worker->frames[i])
					: catalog__add_frame(splice->catalog,
							     &(struct frame){ .miss = unmapped });
	}
	uint32_t stack = splice__finish(splice, worker->ids);

	*end = splice->end;
	return stack;
}

void worker__take_descriptions(struct worker *worker, const struct unwind_input *input,
			       uint64_t time_ns)
{
	struct splice *splice = &worker->splice;
	struct frame_item item;

	for (uint32_t kind = INTERPRETER_NONE + 1; kind < INTERPRETER_KINDS; kind++) {
		struct cursor section = sections__find(input->sections, SECTION_INTERPRETER + kind);

		if (section.bytes)
			described__tend(&splice->described, splice->tables, input->process,
					time_ns);
		while (described__next_item(&splice->described, &section, &item))
			;
	}
}

void worker__use_jit(struct worker *worker, struct jit *jit, const struct jit_sample *sample)
{
	user_symbolizer__use_jit(worker->symbolizer, jit, sample);
	worker->splice.jit = jit;
	worker->splice.sample = sample;
}

void worker__use_interpreters(struct worker *worker, struct interpreter_tables *tables)
{
	worker->splice.tables = tables;
}

uint64_t worker__outermost_sp(const struct worker *worker)
{
	return worker->frames[worker->splice.native_count - 1].sp;
}

struct frame_rule worker__rule(struct worker *worker, const struct mapping *mapping,
			       uint64_t address, bool in_call)
{
	struct image *image = mapping__image(mapping);

	if (!image)
		return (struct frame_rule){ 0 };
	return rules__find(&worker->rules, mapping->file->binary->serial, &worker->lookup.helpers,
			   image, mapping__file_offset(mapping, address), in_call);
}

struct user_symbolizer *worker__symbolizer(struct worker *worker)
{
	return worker->symbolizer;
}

struct worker *worker__new(struct catalog *catalog, const struct runtime *const *runtimes)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));

	worker->lookup = (struct unwind_space){ .find = find_place,
						.describe = describe_frame,
						.read_code = read_code,
						.sites = &worker->sites,
						.rules = &worker->rules,
						.helpers = runtimes__unwind_helpers(runtimes) };
	worker->runtimes = runtimes;
	worker->symbolizer = user_symbolizer__new(catalog);
	worker->splice.native = worker->frames;
	worker->splice.catalog = catalog;
	worker->generation = catalog__generation(catalog);
	return worker;
}

void worker__free(struct worker *worker)
{
	if (!worker)
		return;
	user_symbolizer__free(worker->symbolizer);
	splice__release(&worker->splice);
	vec_free(&worker->drafted);
	free(worker);
}
