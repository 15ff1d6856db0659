/* Each frame is looked up once, and a stack is rebuilt when a sample first uses it. */
#include "debuginfo/annotate.h"

#include "debuginfo/debug_object.h"
#include "debuginfo/tail_calls.h"
#include "event/stack_fold.h"

struct annotated {
	struct source source;
	struct source *inner;
	struct finder *finder;
	enum detail detail;
	enum frame_choice frames;
};

/* What a stored frame became: a stretch of `pass.frames`, outermost first. */
struct expansion {
	uint32_t first, count;
};

union rebuilt {
	uint64_t value;
	struct {
		uint32_t stack, depth;
	};
};

struct bits {
	size_t count;
	VEC(uint64_t) words;
};

struct pass {
	struct sink sink;
	struct sink *next;
	struct catalog *catalog;
	enum detail detail;
	struct debug_context context;
	VEC(struct expansion) expansions; /* by frame */
	struct stack_fold stacks;
	VEC(uint32_t) frames;
	/* With DETAIL_NAMES few change, and a bit for each is quicker to reach than its result. */
	struct bits changed_frames, changed_stacks;
	struct source_frames sources;
};

static void set_name(struct catalog *catalog, struct frame *frame, const char *name, uint64_t start)
{
	struct symbol symbol = { frame->dso, catalog__add_string(catalog, name), start };

	frame->symbol = catalog__add_symbol(catalog, &symbol);
	frame->miss = MISS_NONE;
	frame->into = 0;
}

static bool is_tail_call(const struct catalog *catalog, const struct frame *frame)
{
	return catalog__location(catalog, frame->location).tail_call;
}

static bool is_at_start(const struct catalog *catalog, const struct frame *frame)
{
	return frame->symbol ? frame->offset == catalog__symbol(catalog, frame->symbol).start
			     : !frame->into;
}

static void push_located(struct pass *pass, struct frame frame, const struct source_frame *source,
			 bool inlined)
{
	struct catalog *catalog = pass->catalog;
	struct location location = { catalog__add_string(catalog, source->file), source->line,
				     inlined, source->start_line };

	location.tail_call = !inlined && is_tail_call(catalog, &frame);
	/* An inlined function has no one start. It gets that of the function that holds it. */
	if (inlined)
		set_name(catalog, &frame, source->function,
			 catalog__symbol(catalog, frame.symbol).start);
	frame.location = catalog__add_location(catalog, &location);
	vec_push(&pass->frames, catalog__add_frame(catalog, &frame));
}

static void push_frames(struct pass *pass, struct frame frame)
{
	struct debug_object *object = debug_context__object(&pass->context, frame.dso);
	struct source_frames *sources = &pass->sources;
	bool is_restored = is_tail_call(pass->catalog, &frame);
	struct image_symbol symbol;

	if (!frame.symbol && debug_object__name(object, &frame, &symbol)) {
		AUTO(free) char *name = image_symbol__full_name(&symbol);

		set_name(pass->catalog, &frame, name, symbol.start_off);
	}
	if (pass->detail < DETAIL_LINES || (frame.location && !is_restored) ||
	    !debug_object__source_frames(object, &frame, sources)) {
		vec_push(&pass->frames, catalog__add_frame(pass->catalog, &frame));
		return;
	}
	struct source_frame own = sources->items[--sources->count];

	/* It is not known which of its jumps was taken. */
	if (is_restored && is_at_start(pass->catalog, &frame))
		own.line = sources->count = 0;
	push_located(pass, frame, &own, false);
	while (pass->detail == DETAIL_INLINES && sources->count--)
		if (sources->items[sources->count].function)
			push_located(pass, frame, &sources->items[sources->count], true);
}

static struct expansion expand(struct pass *pass, uint32_t frame)
{
	vec_extend(&pass->expansions, (size_t)frame + 1);
	struct expansion *expansion = &pass->expansions.items[frame];

	if (!expansion->count) {
		expansion->first = pass->frames.count;
		push_frames(pass, catalog__frame(pass->catalog, frame));
		expansion->count = pass->frames.count - expansion->first;
	}
	return *expansion;
}

static bool is_inlined(const struct catalog *catalog, uint32_t id)
{
	struct frame frame = catalog__frame(catalog, id);

	return frame__is_inlined(catalog, &frame);
}

static uint64_t add_frame(struct stack_fold *fold, uint64_t callers_value, uint32_t id)
{
	struct pass *pass = container_of(fold, struct pass, stacks);
	union rebuilt callers = { callers_value };
	struct stack stored = catalog__stack(pass->catalog, id);
	struct expansion expansion = expand(pass, stored.frame);
	const uint32_t *frames = &pass->frames.items[expansion.first];

	if (pass->detail != DETAIL_INLINES && callers.stack &&
	    is_inlined(pass->catalog, stored.frame))
		return callers.value;
	if (callers.depth + expansion.count > STACK_MAX_FRAMES)
		expansion.count = 1;
	callers.depth += expansion.count;
	if (expansion.count == 1 && frames[0] == stored.frame && callers.stack == stored.callers)
		return (union rebuilt){ .stack = id, .depth = callers.depth }.value;
	for (uint32_t i = 0; i < expansion.count; i++)
		callers.stack = catalog__add_stack(pass->catalog, callers.stack, frames[i]);
	return callers.value;
}

static bool bits__has(const struct bits *bits, size_t at)
{
	return bits->words.items[at / 64] >> at % 64 & 1;
}

static void bits__push(struct bits *bits, bool value)
{
	vec_extend(&bits->words, bits->count / 64 + 1);
	bits->words.items[bits->count / 64] |= (uint64_t)value << bits->count % 64;
	bits->count++;
}

static bool frame_changes(struct pass *pass, uint32_t id)
{
	struct frame frame = catalog__frame(pass->catalog, id);

	if (frame.symbol)
		return frame__is_inlined(pass->catalog, &frame);
	struct expansion expansion = expand(pass, id);

	return pass->frames.items[expansion.first] != id;
}

static bool stack_changes(struct pass *pass, uint32_t id)
{
	struct bits *frames = &pass->changed_frames, *stacks = &pass->changed_stacks;

	if (!stacks->count)
		bits__push(stacks, false);
	while (stacks->count <= id) {
		struct stack stack = catalog__stack(pass->catalog, stacks->count);

		while (frames->count <= stack.frame)
			bits__push(frames, frame_changes(pass, frames->count));
		bits__push(stacks,
			   bits__has(stacks, stack.callers) || bits__has(frames, stack.frame));
	}
	return bits__has(stacks, id);
}

static uint32_t rebuild(struct pass *pass, uint32_t id)
{
	if (pass->detail == DETAIL_NAMES && !stack_changes(pass, id))
		return id;
	return (union rebuilt){ stack_fold__value(&pass->stacks, pass->catalog, id) }.stack;
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct pass *pass = container_of(sink, struct pass, sink);

	if (event->type == EVENT_MMAP)
		mapped_parts__add(&pass->context.mapped, &event->mmap);
	if (event->type != EVENT_SAMPLE)
		return pass->next->event(pass->next, event);
	struct event annotated = *event;

	annotated.sample.user_stack = rebuild(pass, event->sample.user_stack);
	annotated.sample.kernel_stack = rebuild(pass, event->sample.kernel_stack);
	return pass->next->event(pass->next, &annotated);
}

static int run(struct source *source, struct catalog *catalog, struct sink *sink)
{
	struct annotated *annotated = container_of(source, struct annotated, source);
	struct pass pass = {
		.sink.event = on_event,
		.stacks.step = add_frame,
		.next = sink,
		.catalog = catalog,
		.detail = annotated->detail,
		.context = { annotated->finder, catalog, .dwarf_budget = dwarf_memory_limit() },
	};
	struct frame_choice_sink choice = frame_choice_sink(
		annotated->frames, catalog, pass.detail == DETAIL_RECORDED ? sink : &pass.sink);
	struct tail_call_sink tail_calls = tail_call_sink(&pass.context, catalog, &choice.sink);
	int err = annotated->inner->run(annotated->inner, catalog,
					pass.detail == DETAIL_INLINES ? &tail_calls.sink
								      : &choice.sink);

	tail_call_sink__release(&tail_calls);
	frame_choice_sink__release(&choice);
	debug_context__release(&pass.context);
	vec_free(&pass.expansions);
	stack_fold__release(&pass.stacks);
	vec_free(&pass.frames);
	vec_free(&pass.changed_frames.words);
	vec_free(&pass.changed_stacks.words);
	return err;
}

static void free_annotated(struct source *source)
{
	struct annotated *annotated = container_of(source, struct annotated, source);

	source__free(annotated->inner);
	free(annotated);
}

struct source *annotate(struct source *source, struct finder *finder, enum detail detail,
			enum frame_choice frames)
{
	struct annotated *annotated = xmalloc(sizeof(*annotated));

	*annotated = (struct annotated){ { source->info, source->outcome, run, free_annotated },
					 source,
					 finder,
					 detail,
					 frames };
	return &annotated->source;
}
