/*
 * The format has no quoting, and its readers are regular expressions. Whatever they would misread
 * is respelled here, so that every sample and every frame reaches them.
 */
#include "output/script.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "base/vec.h"
#include "profile/names.h"

struct script {
	struct exporter exporter;
	struct export_context context;
	struct names names;
	char *events[SOURCE_MAX_COUNTERS];
	VEC(char *) lines; /* by frame */
};

static char *without(const char *text, const char *unwanted)
{
	char *copy = xstrdup(text);

	text_sanitize(copy);
	for (char *at = copy; (at = strpbrk(at, unwanted));)
		*at = '_';
	return copy;
}

/* Readers skip a frame that starts with a parenthesis, as `(anonymous namespace)::f` does. */
static char *spell_function(const char *name)
{
	char *text = without(name, ""), *closing = strchr(text, ')');

	if (text[0] == ' ')
		text[0] = '_';
	if (text[0] != '(')
		return text;
	text[0] = '{';
	if (closing)
		*closing = '}';
	return text;
}

static char *frame_line(struct script *script, uint32_t id)
{
	const struct catalog *catalog = script->context.catalog;
	struct frame frame = catalog__frame(catalog, id);
	struct dso dso = catalog__dso(catalog, frame.dso);
	const char *path = catalog__string(catalog, dso.kind == DSO_FILE ? dso.path : dso.name);

	/* As perf names JIT code. Readers take a name in brackets for the kernel's. */
	if (dso.kind == DSO_ANON || dso.kind == DSO_LANGUAGE)
		path = "/tmp/perf-0.map";
	/* stackcollapse-perf.pl --inline hands the path to a shell. */
	AUTO(free)
	char *object =
		without(frame__is_inlined(catalog, &frame) ? "inlined" : path, " ()`$;&|<>'\"\\");

	if (!frame.symbol)
		return xasprintf("\t%16" PRIx64 " [unknown] (%s)\n", frame.offset, object);
	struct names *names = &script->names;
	uint32_t named = names__frame(names, names__add_frame(names, catalog, id, false)).function;
	AUTO(free) char *function = spell_function(names__text(names, names__shown(names, named)));

	return xasprintf("\t%16" PRIx64 " %s+0x%" PRIx64 " (%s)\n", frame.offset, function,
			 frame.offset - catalog__symbol(catalog, frame.symbol).start, object);
}

static void print_stack(struct script *script, uint32_t id)
{
	while (id) {
		struct stack stack = catalog__stack(script->context.catalog, id);

		vec_extend(&script->lines, (size_t)stack.frame + 1);
		if (!script->lines.items[stack.frame])
			script->lines.items[stack.frame] = frame_line(script, stack.frame);
		fputs_unlocked(script->lines.items[stack.frame], script->context.out);
		id = stack.callers;
	}
}

/* A first `#` would make a comment, a first `{` JSON, and a number on its own the pid. */
static void spell_comm(char *comm)
{
	text_sanitize(comm);
	if (strchr(" #{", comm[0]))
		comm[0] = '_';
	for (char *at = comm; (at = strchr(at, ' ')); at++) {
		char after = at[1 + strspn(at + 1, "0123456789/")];

		if (isdigit((unsigned char)at[1]) && (!after || after == ' '))
			*at = '_';
	}
}

static int on_event(struct sink *sink, const struct event *event)
{
	struct script *script = container_of(sink, struct script, exporter.sink);
	const struct sample_event *sample = &event->sample;
	FILE *out = script->context.out;
	char comm[64];

	if (event->type != EVENT_SAMPLE || ferror_unlocked(out))
		return 0;
	snprintf(comm, sizeof(comm), "%s", sample->comm[0] ? sample->comm : "[unknown]");
	spell_comm(comm);
	/* The readers take no sign in an id, and no name of one column. */
	fprintf(out, "%-2s %5d/%-5d [%03u] %5llu.%06llu: %10" PRIu64 " %s: \n", comm,
		event->pid < 0 ? 0 : event->pid, event->tid < 0 ? 0 : event->tid, sample->cpu,
		event->time_ns / NS_PER_SEC, event->time_ns % NS_PER_SEC / 1000, sample->period,
		script->events[sample->counter]);
	print_stack(script, sample->kernel_stack);
	print_stack(script, sample->user_stack);
	if (stack_end__is_truncated(sample->end))
		fprintf(out, "\t%16x [truncated] ([unknown])\n", 0);
	fputc_unlocked('\n', out);
	return 0;
}

static void release(struct exporter *exporter)
{
	struct script *script = container_of(exporter, struct script, exporter);

	vec_for_each(line, &script->lines)
		free(*line);
	vec_free(&script->lines);
	for (size_t i = 0; i < SOURCE_MAX_COUNTERS; i++)
		free(script->events[i]);
	names__release(&script->names);
	free(script);
}

struct exporter *script_exporter__new(const struct export_context *context)
{
	struct script *script = xcalloc(1, sizeof(*script));

	script->exporter = (struct exporter){ .sink.event = on_event, .free = release };
	script->context = *context;
	names__init(&script->names, (struct names_options){ .functions = true });
	for (size_t i = 0; i < context->info->counter_count; i++)
		script->events[i] = without(context->info->counters[i], " ");
	return &script->exporter;
}
