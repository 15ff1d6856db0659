#include "annotation/listing.h"

#include <errno.h>
#include <inttypes.h>

#include "annotation/instructions.h"
#include "profile/same_names.h"

/* Between two sampled lines of a language's function, up to this many others are shown. */
#define MAX_GAP 20
#define MAX_SOURCE_FILES 1000

static void explain_failure(struct annotation *annotation, int err)
{
	const struct code_address *code = &annotation->code;
	const char *why = "is not x86 code, or is damaged";

	if (err == -EFBIG)
		why = "gives this function more than 1 MiB, which is the limit";
	else if (err == -ERANGE)
		why = "does not say where this code starts and ends; its debug file would";
	else if (err == -ESTALE)
		why = "is no longer the build that was recorded; name a folder with that build by --symfs";
	else if (err != -ENOEXEC && code->dso.kind == DSO_KERNEL)
		why = "needs the kernel's vmlinux; install its debug package (on Debian, linux-image-RELEASE-dbg), or name the file by --vmlinux";
	else if (err != -ENOEXEC)
		why = "was not found; name a folder that has it by --symfs, or read an archive made by `truestack archive`";
	annotation__note(annotation, "No instructions: %s %s.", code->path, why);
}

/* The file's bytes are known to be those that ran only if the mapping was known. */
static bool has_file(const struct code_address *code)
{
	return !dso_kind__has_no_file(code->dso.kind) && code->miss != MISS_KERNEL_HIDDEN &&
	       code->miss != MISS_DAMAGED && code->miss != MISS_LOST_EVENTS &&
	       code->miss != MISS_UNKNOWN_RECORD;
}

static uint32_t add_place(struct annotation *annotation, const struct source_frames *sources,
			  bool no_inline)
{
	uint32_t id = 0;

	for (size_t at = sources->count; at-- && !(id && no_inline);) {
		const struct source_frame *source = &sources->items[at];

		if (id && !source->function)
			continue;
		AUTO(free) char *name = id ? spell_symbol(source->function, 0) : xstrdup("");
		struct place place = { id, strings__add(&annotation->texts, name, strlen(name)),
				       annotation__add_line(annotation, source->file,
							    source->line) };

		id = intern__add(&annotation->places, &place);
	}
	return id;
}

static void find_places(struct annotation *annotation, struct debug_object *debug,
			struct frame frame, bool no_inline)
{
	AUTO(free) struct source_frames *sources = xmalloc(sizeof(*sources));
	uint64_t start = frame.offset;

	vec_free(&annotation->lines);
	intern__clear(&annotation->line_index);
	vec_for_each(instruction, &annotation->instructions) {
		frame.offset = start + instruction->offset;
		if (!debug_object__source_frames(debug, &frame, sources))
			continue;
		instruction->place = add_place(annotation, sources, no_inline);
		if (instruction->place) {
			uint32_t line = annotation__place(annotation, instruction->place).line;

			share__add(&annotation->lines.items[line].share, &instruction->share);
		}
	}
}

static void share_out(struct annotation *annotation, uint64_t start)
{
	vec_for_each(sampled, &annotation->offsets) {
		uint32_t into = sampled->offset - (uint32_t)start;
		struct instruction *at = annotation__instruction_at(annotation, into), *caller = at;
		struct instruction *before = annotation__instruction_at(annotation, into - 1);

		/* During a system call, the thread's address is already that of the next one. */
		if (before && before != at && before->is_system_call)
			caller = before;
		amount__add(at ? &at->share.self : &annotation->unplaced, sampled->share.self);
		amount__add(caller ? &caller->share.calls : &annotation->unplaced,
			    sampled->share.calls);
	}
	if (annotation->unplaced.samples)
		annotation__note(annotation,
				 "%" PRIu64
				 " samples belong to no one instruction, and are in no row.",
				 annotation->unplaced.samples);
}

static void list_instructions(struct annotation *annotation, struct file_cache *cache,
			      const struct listing_options *options)
{
	struct function_bytes code;
	struct frame frame;
	struct code_file *file = file_cache__code(cache, &annotation->code, &frame);
	int err = code_file__read(file, &frame, &code);

	if (err) {
		explain_failure(annotation, err);
		return;
	}
	annotation__disassemble(annotation, file, &code, options->syntax);
	free(code.bytes);
	share_out(annotation, code.start);
	frame.offset = code.start;
	find_places(annotation, code_file__debug(file), frame, options->no_inline);
	if (!annotation->lines.count)
		annotation__note(annotation,
				 "No source lines: build %s with -g, or install its debug package.",
				 annotation->object);
	if (dso_kind__is_kernel(annotation->code.dso.kind))
		annotation__note(
			annotation,
			"These are the file's instructions. The running kernel has patched some, such as calls to __fentry__ and to thunks.");
}

/* The lines between the sampled ones, so that they read as a function. */
static void add_context(struct annotation *annotation)
{
	AUTO(free) struct annotated_line *lines = annotation__sorted_lines(annotation);
	size_t count = annotation->lines.count;

	for (size_t i = 0; i < count; i++) {
		uint32_t from = i && lines[i - 1].file == lines[i].file ? lines[i - 1].number
									: annotation->first_line;

		for (; from && from < lines[i].number && lines[i].number - from <= MAX_GAP; from++)
			annotation__add_line(annotation, lines[i].file, from);
	}
}

static int compare_files(const void *left, const void *right)
{
	return strcmp((*(struct annotated_line *const *)left)->file,
		      (*(struct annotated_line *const *)right)->file);
}

/* One file of a kind, if possible the function's own, and how many there are. */
struct file_tally {
	const char *first;
	size_t count;
};

static void tally(struct file_tally *files, const struct annotation *annotation, const char *path)
{
	if (!files->first || path == annotation->lines.items->file)
		files->first = path;
	files->count++;
}

static void note_files(struct annotation *annotation, struct file_tally files, const char *what)
{
	if (files.count == 1)
		annotation__note(annotation, "%s: %s.", files.first, what);
	else if (files.count)
		annotation__note(annotation, "%s and %zu more: %s.", files.first, files.count - 1,
				 what);
}

static void quote_lines(struct annotation *annotation, struct file_cache *cache,
			const struct listing_options *options)
{
	VEC(struct annotated_line *) lines = { 0 };
	struct file_tally missing = { 0 }, newer = { 0 };
	const struct source_text *text = NULL;
	const char *path = NULL;
	size_t opened = 0;

	vec_for_each(line, &annotation->lines)
		if (*line->file)
			vec_push(&lines, line);
	vec_sort(&lines, compare_files);
	vec_for_each(line, &lines) {
		if ((*line)->file != path) {
			path = (*line)->file;
			text = opened++ < MAX_SOURCE_FILES ? file_cache__source(cache, path) : NULL;
			if (!text) {
				tally(&missing, annotation, path);
			} else if (options->recorded_ns &&
				   source_text__modified_ns(text) > options->recorded_ns) {
				tally(&newer, annotation, path);
				text = options->no_newer_source ? NULL : text;
			}
		}
		AUTO(free)
		char *source = text ? source_text__indented_line(text, (*line)->number) : NULL;

		(*line)->source = source ? annotation__keep(annotation, source) : NULL;
	}
	vec_free(&lines);
	note_files(annotation, missing, "source not found; name its folder by --source-dir");
	note_files(annotation, newer, "changed since the recording, so lines may have moved");
}

/* Files of one name are told apart as they are in a report. */
static void spell_lines(struct annotation *annotation)
{
	AUTO(catalog__free) struct catalog *catalog = catalog__new();
	struct names names;

	names__init(&names, (struct names_options){ .lines = true });
	vec_for_each(line, &annotation->lines) {
		struct location location = { catalog__add_string(catalog, line->file) };
		struct frame frame = { .miss = MISS_NO_MAPPING,
				       .location = catalog__add_location(catalog, &location) };

		names__add_frame(&names, catalog, catalog__add_frame(catalog, &frame), false);
	}
	same_names__label(&names);
	vec_for_each(line, &annotation->lines) {
		uint32_t text = names__add_srcline(&names, names__add_text(&names, line->file),
						   line->number);

		line->srcline = annotation__keep(annotation, names__text(&names, text));
	}
	names__release(&names);
}

void annotation__list(struct annotation *annotation, struct file_cache *cache,
		      const struct listing_options *options)
{
	if (annotation->is_language) {
		annotation__note(annotation,
				 "Functions of %s have source lines, and no instructions.",
				 annotation->object);
		if (!options->no_source)
			add_context(annotation);
	} else if (has_file(&annotation->code)) {
		list_instructions(annotation, cache, options);
	} else {
		annotation__note(
			annotation,
			"No instructions: this code of %s was generated at run time, or its file cannot be identified.",
			annotation->object);
	}
	spell_lines(annotation);
	if (!options->no_source)
		quote_lines(annotation, cache, options);
}
