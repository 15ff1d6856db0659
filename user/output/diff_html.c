#include "output/diff.h"
#include "output/html_page.h"
#include "output/memory_file.h"
#include "profile/comparison_rows.h"

EMBED_TEXT(diff_page_body, EMBEDDED("diff_page/body.html"));
EMBED_TEXT(diff_page_style, EMBEDDED("diff_page/page.css"));
/* clang-format off */
EMBED_TEXT(diff_page_modules,
	EMBEDDED("diff_page/changes.js")
	EMBEDDED("diff_page/calls.js")
	EMBEDDED("diff_page/columns.js")
	EMBEDDED("diff_page/header.js")
	EMBEDDED("diff_page/page.js"));
/* clang-format on */

/* The root has the first. */
static void put_routines(struct json *json, const struct call_tree *calls)
{
	json__open(json, "routines", '[');
	for (uint32_t id = 0; id <= call_tree__tag_count(calls); id++) {
		struct tag tag = id ? call_tree__tag(calls, id - 1) : (struct tag){ 0 };

		json__open(json, NULL, '[');
		json__string(json, NULL, call_tree__text(calls, tag.text));
		json__string(json, NULL, call_tree__text(calls, tag.object));
		json__close(json, ']');
	}
	json__close(json, ']');
}

/* Five numbers for each call: its caller, routine, amounts before and after, and verdict. */
static void put_calls(struct json *json, const struct compared_tree *tree)
{
	json__open(json, "calls", '[');
	for (uint32_t id = 0; id < tree->calls.nodes.count; id++) {
		struct change change = compared_tree__change(tree, id);
		struct path_step step = call_tree__step(&tree->calls, id);

		json__u64(json, NULL, step.parent);
		json__u64(json, NULL, id ? step.item + 1 : 0);
		fprintf(json->out, ",%.0f,%.0f", change.amounts[BEFORE], change.amounts[AFTER]);
		json__u64(json, NULL, change.verdict);
	}
	json__close(json, ']');
}

static void put_data(FILE *out, const struct comparison *comparison)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	diff_put_json(&json, "diff", comparison);
	json__open(&json, "trees", '[');
	vec_for_each(event, &comparison->events) {
		struct compared_tree tree;

		compared_tree__init(&tree, comparison, event);
		json__open(&json, NULL, '{');
		put_routines(&json, &tree.calls);
		put_calls(&json, &tree);
		json__close(&json, '}');
		compared_tree__release(&tree);
	}
	json__close(&json, ']');
	json__close(&json, '}');
}

void diff_as_html(FILE *out, const struct comparison *comparison)
{
	AUTO(free)
	char *title = xasprintf("%s to %s", comparison->recordings[BEFORE].path,
				comparison->recordings[AFTER].path);
	struct memory_file file;

	memory_file__open(&file);
	put_data(file.stream, comparison);
	AUTO(free) char *data = memory_file__close(&file);

	html_page__write(&(struct html_page){ title, diff_page_style, diff_page_body,
					      diff_page_modules, data, file.size },
			 out);
}
