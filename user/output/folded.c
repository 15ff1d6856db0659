#include "output/folded.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/profile_export.h"

static void print_line(FILE *out, const char *const *words, size_t count, uint64_t weight)
{
	for (size_t i = 0; i < count; i++) {
		if (i)
			fputc_unlocked(';', out);
		fputs_unlocked(words[i], out);
	}
	fprintf(out, " %" PRIu64 "\n", weight);
}

static void spell_as_word(struct call_tree *tree, struct tag *tag)
{
	AUTO(free)
	char *word = xasprintf("%s%s", call_tree__text(tree, tag->text),
			       (tag->look & LOOK_KIND_MASK) == LOOK_KERNEL ? "_[k]" : "");

	text_sanitize(word);
	for (char *at = word; (at = strchr(at, ';'));)
		*at = '_';
	*tag = (struct tag){ names__add_text(&tree->profile->names, word) };
}

static int write_folded(struct profile_export *export)
{
	FILE *out = export->context->out;
	VEC(const char *) words = { 0 };
	struct call_tree tree;

	call_tree__init(&tree, export->profile);
	tree.respell = spell_as_word;
	const struct counter_total *total = profile_export__fill(export, &tree);
	struct unit unit = total->counter.weighing == WEIGH_SPANS
				   ? (struct unit){ "microsecond", 1, 1000 }
				   : unit__of(total);

	for (uint32_t id = 0; (id = call_tree__next(&tree, id)) && !ferror(out);) {
		uint64_t self = call_tree__self(&tree, id);
		uint64_t weight = self ? unit__convert_next(&unit, self) : 0;

		words.count = tree.nodes.items[id].depth - 1;
		vec_push(&words, call_tree__text(&tree, call_tree__tag_at(&tree, id).text));
		if (weight)
			print_line(out, words.items, words.count, weight);
	}
	vec_free(&words);
	call_tree__release(&tree);
	return 0;
}

struct exporter *folded_exporter__new(const struct export_context *context)
{
	const struct profile_options options = { { { KEY_COMM, KEY_SYM }, 2 } };

	return &profile_export__new(sizeof(struct profile_export), context, options, write_folded)
			->exporter;
}
