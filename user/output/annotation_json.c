#include "output/annotation.h"
#include "output/json.h"
#include "output/memory_file.h"

static void put_text_or_null(struct json *json, const char *key, const char *text)
{
	if (text)
		json__string(json, key, text);
	else
		json__null(json, key);
}

/* It follows another value of its object. */
static void put_percent(struct json *json, const char *key, struct amount part, struct amount whole)
{
	fprintf(json->out, ", \"%s\": %.2f", key, amount__percent(part, whole));
}

static void put_share(struct json *json, const struct annotation *annotation,
		      const struct share *share)
{
	json__u64(json, "samples", share->self.samples);
	put_percent(json, "percent", share->self, annotation->share.self);
	json__u64(json, "call_samples", share->calls.samples);
	put_percent(json, "call_percent", share->calls, annotation__total(annotation));
}

static void put_line(struct json *json, const struct annotated_line *line)
{
	json__string(json, "srcline", line->srcline);
	json__string(json, "file", line->file);
	json__u64(json, "line", line->number);
	put_text_or_null(json, "source", line->source);
}

static const struct annotated_line *line_at(const struct annotation *annotation, uint32_t place)
{
	static const struct annotated_line unknown = { "", .srcline = "??:0" };

	return place ? &annotation->lines.items[annotation__place(annotation, place).line]
		     : &unknown;
}

static void put_inlined_calls(struct json *json, const struct annotation *annotation,
			      uint32_t place)
{
	uint32_t chain[MAX_INLINE_DEPTH];
	size_t count = annotation__chain(annotation, place, chain);

	json__open(json, "inlined", '[');
	for (size_t depth = 1; depth < count; depth++) {
		const struct annotated_line *call = line_at(annotation, chain[depth - 1]);
		uint32_t function = annotation__place(annotation, chain[depth]).function;

		json__open(json, NULL, '{');
		json__string(json, "function", strings__text(&annotation->texts, function));
		json__string(json, "file", call->file);
		json__u64(json, "line", call->number);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_instruction(struct json *json, const struct annotation *annotation,
			    const struct instruction *instruction)
{
	char bytes[2 * X86_MAX_INSTRUCTION + 1] = "";

	for (size_t i = 0; i < instruction->size; i++)
		snprintf(bytes + 2 * i, 3, "%02x", instruction->bytes[i]);
	json__open(json, NULL, '{');
	json__hex(json, "address", instruction->address);
	json__u64(json, "offset", instruction->offset);
	json__string(json, "bytes", bytes);
	json__string(json, "text", instruction->text);
	put_share(json, annotation, &instruction->share);
	put_line(json, line_at(annotation, instruction->place));
	put_inlined_calls(json, annotation, instruction->place);
	if (instruction->target)
		json__hex(json, "target", instruction->target->address);
	else
		json__null(json, "target");
	put_text_or_null(json, "callee", instruction->callee);
	json__bool(json, "is_target", instruction->is_target);
	json__close(json, '}');
}

static void put_notes(struct json *json, const struct annotation *annotation)
{
	struct memory_file file;

	memory_file__open(&file);
	vec_for_each(note, &annotation->notes)
		fprintf(file.stream, "%s%s", note == annotation->notes.items ? "" : " ", *note);
	AUTO(free) char *text = memory_file__close(&file);

	put_text_or_null(json, "note", *text ? text : NULL);
}

void annotation__write_json(const struct annotation *annotation, FILE *out)
{
	AUTO(free) struct annotated_line *lines = annotation__sorted_lines(annotation);
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__string(&json, "function", annotation->function);
	json__string(&json, "dso", annotation->object);
	json__string(&json, "path", annotation->code.path);
	json__string(&json, "event", annotation->all.counter.name);
	json__u64(&json, "samples", annotation->share.self.samples);
	json__u64(&json, "total_samples", annotation__total(annotation).samples);
	put_notes(&json, annotation);
	json__open(&json, "instructions", '[');
	vec_for_each(instruction, &annotation->instructions)
		put_instruction(&json, annotation, instruction);
	json__close(&json, ']');
	json__open(&json, "lines", '[');
	for (size_t i = 0; i < annotation->lines.count; i++) {
		json__open(&json, NULL, '{');
		put_line(&json, &lines[i]);
		put_share(&json, annotation, &lines[i].share);
		json__close(&json, '}');
	}
	json__close(&json, ']');
	json__close(&json, '}');
	fputc('\n', out);
}
