/*
 * Puts the frames that BPF has walked among the native ones. They come in runs: each is the work of
 * one call of the interpreter's loop, and goes on top of that call's native frame, its host.
 */
#include "object/binary.h"
#include "runtime/runtime.h"

#define MAX_LOOP_FRAME (4 * KIB)

static bool add_file(const struct interpreter_module *module, struct interpreter_tables *tables,
		     const struct image *image, uint64_t key, uint32_t *slot)
{
	struct interpreter described;

	/* BPF tries only the first few slots. A process whose file is further on is announced late.
	 */
	for (uint32_t i = 0; i < INTERPRETER_FILE_SLOTS; i++) {
		*slot = (key / 2 + i) % INTERPRETER_FILE_SLOTS;
		struct interpreter *file = &tables->files[*slot];

		if (file->key == key)
			return true;
		if (file->key)
			continue;
		if (!module->describe(image, &described))
			return false;
		*file = described;
		tables->kinds |= 1U << module->kind;
		__atomic_store_n(&file->key, key, __ATOMIC_RELEASE);
		return true;
	}
	return false;
}

bool interpreter__announce(const struct interpreter_module *module,
			   struct interpreter_tables *tables, uint64_t space,
			   const struct mapping *mapping)
{
	struct interpreter_process *process = &tables->processes[space % INTERPRETER_PROCESS_SLOTS];
	const struct image *image = mapping__image(mapping);
	uint32_t slot;

	if (!image || !image__has_landmark(image, module->loop) ||
	    !add_file(module, tables, image, mapping->file->binary->key, &slot))
		return false;
	process->base = mapping->start - mapping->offset;
	process->file = slot;
	__atomic_store_n(&process->space, space, __ATOMIC_RELEASE);
	return true;
}

static bool is_interpreter(const struct interpreter_module *module,
			   const struct unwind_frame *frame)
{
	return frame->place.image && image__has_landmark(frame->place.image, module->loop);
}

/* With its cold part. */
static bool is_loop(const struct interpreter_module *module, const struct unwind_frame *frame)
{
	struct image_symbol symbol;

	if (!is_interpreter(module, frame))
		return false;
	return module->is_loop
		       ? module->is_loop(&frame->place)
		       : image__find_symbol(frame->place.image, frame->place.file_off, &symbol) &&
				 !strncmp(symbol.name, module->loop_name,
					  strlen(module->loop_name));
}

static void meet_process(const struct interpreter_module *module, struct splice *splice)
{
	for (size_t i = 0; i < splice->native_count; i++) {
		const struct unwind_frame *frame = &splice->native[i];

		if (!is_loop(module, frame))
			continue;
		if (splice->input->is_32bit ||
		    !interpreter__announce(module, splice->tables, splice->input->process,
					   frame->place.cookie))
			splice__use(splice, i, NATIVE_OF_UNKNOWN_RUNTIME);
		return;
	}
}

/* The frame that holds a stack address, from `from` outward; else `native_count`. */
static size_t find_host(const struct splice *splice, size_t from, uint64_t address)
{
	/* The innermost may have given up its space already. */
	if (!from && splice->native[0].sp - address < MAX_LOOP_FRAME)
		return 0;
	for (size_t i = from; i + 1 < splice->native_count; i++)
		if (address >= splice->native[i].sp && address < splice->native[i + 1].sp)
			return i;
	return splice->native_count;
}

static void find_hosts_by_name(const struct interpreter_module *module, struct splice *splice)
{
	size_t innermost = splice->native_count;

	for (size_t i = 0; i < splice->native_count; i++) {
		const struct unwind_frame *frame = &splice->native[i];

		if (is_loop(module, frame) ||
		    (module->jumps_to_made_code && !frame->place.image &&
		     i + 1 < splice->native_count && is_interpreter(module, frame + 1)))
			vec_push(&splice->hosts, i);
		else if (i < innermost && is_interpreter(module, frame))
			innermost = i;
	}
	/* In a stripped file, the loop's cold part has no name. */
	if (!splice->hosts.count)
		vec_push(&splice->hosts, innermost);
}

struct runs {
	size_t count;
	bool is_complete, has_frames;
};

/* Fills `items` with frames and entries, and `hosts`. Both start at the innermost. */
static struct runs read_section(const struct interpreter_module *module, struct splice *splice,
				struct cursor section)
{
	struct runs runs = { 0 };
	size_t host = 0;

	splice->items.count = splice->hosts.count = 0;
	for (struct frame_item item; described__next_item(&splice->described, &section, &item);) {
		runs.is_complete |= item.type == ITEM_END;
		runs.has_frames |= item.type == ITEM_FRAME;
		runs.count += item.type == ITEM_ENTRY;
		if (item.type == ITEM_ANCHOR)
			vec_push(&splice->hosts, host = find_host(splice, host, item.value));
		else if (item.type != ITEM_END)
			vec_push(&splice->items, item);
	}
	if (runs.has_frames && !splice->hosts.count)
		find_hosts_by_name(module, splice);
	return runs;
}

static void add_frame(const struct interpreter_module *module, struct splice *splice, size_t host,
		      const struct frame_item *item)
{
	struct frame_key key = { item->value, item->number };

	if (splice__add_again(splice, host, key))
		return;
	const struct description *function = splice__description(splice, item->value);
	AUTO(free) char *name = function ? module->name(function) : NULL;
	struct runtime_frame frame = { module->language };

	if (function && !name)
		return;
	if (function)
		frame = (struct runtime_frame){ module->language, name, function->file,
						module->line ? module->line(function, item->number)
							     : item->number,
						function->number };
	splice__add(splice, host, key, &frame);
}

/* Generated code that the interpreter calls is its own. A thread keeps its first frame. */
static void mark_machinery(const struct interpreter_module *module, struct splice *splice)
{
	const struct image *own = NULL;
	bool is_callers = false;

	for (size_t i = splice->native_count; i--;) {
		const struct unwind_frame *frame = &splice->native[i];

		if (!own && is_interpreter(module, frame))
			own = frame->place.image;
		is_callers = frame->place.image ? frame->place.image == own
						: is_callers && frame->mapped;
		if (is_callers && (i + 1 < splice->native_count || splice->end != STACK_WHOLE))
			splice__use(splice, i, NATIVE_MACHINERY);
	}
}

void interpreter__add_frames(const struct interpreter_module *module, struct splice *splice)
{
	if (!splice->tables)
		return;
	struct cursor section =
		sections__find(splice->input->sections, SECTION_INTERPRETER + module->kind);

	if (!section.bytes) {
		if (splice->landmarks >> module->loop & 1)
			meet_process(module, splice);
		return;
	}
	described__tend(&splice->described, splice->tables, splice->input->process,
			splice->sample ? splice->sample->time_ns : 0);
	if (module->add_frames) {
		module->add_frames(module, splice, section);
		return;
	}
	struct runs runs = read_section(module, splice, section);
	size_t hosts = splice->hosts.count, run = runs.count;

	if (!runs.has_frames)
		return;
	/* The innermost call may not have pushed its frame yet, so whole lists are paired from
	 * outside. */
	ptrdiff_t shift = runs.is_complete && splice->end == STACK_WHOLE
				  ? (ptrdiff_t)(hosts - runs.count)
				  : 0;

	for (size_t i = splice->items.count; i--;) {
		const struct frame_item *item = &splice->items.items[i];
		size_t at = (ptrdiff_t)run + shift < 0 ? 0 : run + shift;

		if (item->type == ITEM_ENTRY)
			run--;
		else
			add_frame(module, splice,
				  at < hosts ? splice->hosts.items[at] : splice->native_count,
				  item);
	}
	mark_machinery(module, splice);
	if (!runs.is_complete && splice->end == STACK_WHOLE)
		splice->end = splice->items.count > STACK_MAX_FRAMES / 16 ? STACK_TOO_DEEP
									  : STACK_BAD_FRAME;
}
