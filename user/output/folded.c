#include "output/folded.h"

#include <inttypes.h>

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

static int write_folded(const struct profile_export *export)
{
	FILE *out = export->context->out;
	VEC(const char *) words = { 0 };
	struct call_tree tree;
	uint32_t counter = profile_export__tree(export, GRAIN_WORD, &tree);
	struct unit unit = counter_unit(export->context->info, &export->stats, counter);

	if (source_info__is_off_cpu(export->context->info, counter))
		unit = (struct unit){ "microsecond", 1, 1000, 0 };
	for (uint32_t id = 0; (id = call_tree__next(&tree, id)) && !ferror(out);) {
		const struct call_node *node = &tree.nodes.items[id];
		uint64_t weight = unit__convert_next(&unit, node->self);

		words.count = node->depth - 1;
		vec_push(&words, call_tree__text(&tree, node->tag));
		if (weight)
			print_line(out, words.items, words.count, weight);
	}
	vec_free(&words);
	call_tree__release(&tree);
	return 0;
}

struct exporter *folded_exporter__new(const struct export_context *context)
{
	return profile_exporter__new(context, (struct keys){ { KEY_COMM }, 1 }, write_folded);
}
