#include "output/diff.h"
#include "output/html_page.h"

EMBED_TEXT(diff_page_body, "user/output/diff_page/body.html");
EMBED_TEXT(diff_page_style, "user/output/diff_page/page.css");
EMBED_TEXT(diff_page_script, "user/output/diff_page/page.js");

static void put_routines(struct json *json, const struct compared_event *event)
{
	const struct stacktree *tree = &event->tree;

	json__open(json, "routines", '[');
	for (uint32_t id = 0; id < tree->routines.count; id++) {
		struct routine routine = stacktree__routine(tree, id);
		bool is_code = id < event->objects.count && event->objects.items[id];

		json__open(json, NULL, '[');
		json__string(json, NULL, stacktree__text(tree, routine.name));
		json__string(
			json, NULL,
			stacktree__text(tree, is_code ? event->objects.items[id] : routine.object));
		json__close(json, ']');
	}
	json__close(json, ']');
}

/* Five numbers for each call: its caller, routine, amounts before and after, and verdict. */
static void put_calls(struct json *json, const struct compared_event *event)
{
	json__open(json, "calls", '[');
	for (uint32_t id = 0; id < event->calls.count; id++) {
		struct change change = id ? compared_event__call(event, id) : event->total;
		struct call call = stacktree__call(&event->tree, id);

		json__u64(json, NULL, call.caller);
		json__u64(json, NULL, call.routine);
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
		json__open(&json, NULL, '{');
		put_routines(&json, *event);
		put_calls(&json, *event);
		json__close(&json, '}');
	}
	json__close(&json, ']');
	json__close(&json, '}');
}

void diff_as_html(FILE *out, const struct comparison *comparison)
{
	AUTO(free)
	char *title = xasprintf("%s to %s", comparison->recordings[BEFORE].path,
				comparison->recordings[AFTER].path);
	AUTO(free) char *data = NULL;
	size_t size;
	FILE *memory = open_memstream(&data, &size);

	if (!memory)
		out_of_memory();
	put_data(memory, comparison);
	if (ferror(memory) || fclose(memory))
		out_of_memory();
	html_page__write(&(struct html_page){ title, diff_page_style, diff_page_body,
					      (const char *[]){ diff_page_script, NULL }, data,
					      size },
			 out);
}
