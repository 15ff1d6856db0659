#include "output/svg.h"

#include <inttypes.h>

#include "output/markup.h"
#include "output/profile_export.h"

/* clang-format off */
EMBED_TEXT(svg_modules,
	EMBEDDED("html/common/matcher.js")
	EMBEDDED("html/common/names.js")
	EMBEDDED("svg/zoom.js"));
/* clang-format on */

/* In pixels. svg/zoom.js reads them from the attributes of the frames' group. */
#define WIDTH 1200
#define MARGIN 10
#define HEADER 66
#define ROW 17
#define CHARACTER 6.7
#define NARROWEST 0.1

#define MAX_FRAMES 200000
#define MAX_NAME 1000

struct picture {
	FILE *out;
	const struct profile_export *export;
	struct call_tree tree;
	const struct counter *counter;
	struct unit unit;
	uint64_t total;
	double scale, narrowest;
	uint32_t languages; /* a bit for each that has a frame */
};

static size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

/* Colours are attributes in hexadecimal, which every viewer and converter understands. */
static void put_box(FILE *out, double x, size_t y, double width, uint32_t look, const char *name)
{
	static const struct {
		uint32_t plain, inlined, unnamed;
	} colours[] = {
		[LOOK_USER] = { 0xf8ba7c, 0xfdebd8, 0xd5cfc8 },
		[LOOK_KERNEL] = { 0x89baec, 0xdcebf9, 0xbbcfe2 },
		[LOOK_JIT] = { 0x99dbaa, 0xe1f4e6, 0xc2dbc8 },
		[LOOK_THREAD] = { 0xd4d7dd },
		[LOOK_TRUNCATED] = { 0xee878f },
	};
	static const uint32_t languages[LANGUAGE_COUNT] = { 0,	      0x7fd6cf, 0xe8d66a,
							    0xbfb0f0, 0xb4dc78, 0xf0a0cc };
	uint32_t kind = look & LOOK_KIND_MASK, shade = 0;
	uint32_t fill = look & LOOK_UNNAMED   ? colours[kind].unnamed
			: look & LOOK_INLINED ? colours[kind].inlined
					      : colours[kind].plain;

	if (look >= LOOK_LANGUAGE && !(look & LOOK_UNNAMED))
		fill = languages[look / LOOK_LANGUAGE];
	while (look % LOOK_LANGUAGE <= LOOK_JIT && *name)
		shade = shade * 31 + (uint8_t)*name++;
	fprintf(out, "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"", x, y,
		width > 3 ? width - 0.5 : width, ROW - 1, fill + (shade % 24 << 8));
	if (look & LOOK_INLINED)
		fprintf(out, " stroke=\"#%06x\"", colours[kind].plain);
	fputs("/>", out);
}

static void put_weight(const struct picture *picture, uint64_t weight)
{
	uint64_t count = unit__convert(&picture->unit, weight);

	if (picture->counter->weighing == WEIGH_SPANS)
		fprintf(picture->out, "%.3f ms", (double)weight / NS_PER_MS);
	else
		fprintf(picture->out, "%" PRIu64 " %s%s", count, picture->unit.name,
			count == 1 ? "" : "s");
}

static void put_label(FILE *out, double x, size_t y, double width, uint32_t look, const char *name)
{
	size_t room = width > 6 + 3 * CHARACTER ? (size_t)((width - 6) / CHARACTER) : 0;
	bool cut = room && count_characters(name) > room;

	fprintf(out, "<text x=\"%.1f\" y=\"%zu\"%s>", x + 3, y + 12,
		look & LOOK_INLINED ? " font-style=\"italic\"" : "");
	markup_put(out, name, room - cut);
	fprintf(out, "%s</text>", cut ? "…" : "");
}

static void put_frame(const struct picture *picture, uint32_t id, uint64_t start)
{
	const struct call_node *node = &picture->tree.nodes.items[id];
	struct tag tag =
		id ? call_tree__tag_at(&picture->tree, id) : (struct tag){ .look = LOOK_THREAD };
	const char *name = id ? call_tree__text(&picture->tree, tag.text) : "all";
	double x = MARGIN + (double)start * picture->scale;
	double width = (double)node->total.period * picture->scale;
	size_t y = HEADER + (size_t)node->depth * ROW;
	FILE *out = picture->out;

	fprintf(out, "<g data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\"><title>", start,
		node->total.period);
	markup_put(out, name, MAX_NAME);
	fputc('\n', out);
	put_weight(picture, node->total.period);
	fprintf(out, ", %.2f%%%s", 100 * (double)node->total.period / (double)picture->total,
		tag.object ? ", " : "");
	markup_put(out, call_tree__text(&picture->tree, tag.object), MAX_NAME);
	fprintf(out, "%s</title>", tag.look & LOOK_INLINED ? ", inlined" : "");
	put_box(out, x, y, width, tag.look, name);
	put_label(out, x, y, width, tag.look, name);
	fputs("</g>\n", out);
}

static bool is_visible(const struct picture *picture, uint32_t id)
{
	return (double)picture->tree.nodes.items[id].total.period * picture->scale >=
	       picture->narrowest;
}

static uint32_t next_node(const struct picture *picture, uint32_t id)
{
	return is_visible(picture, id) ? call_tree__next(&picture->tree, id)
				       : call_tree__skip(&picture->tree, id);
}

/* Gives the number of rows. Many deep stacks would make a file that nothing can open. */
static size_t choose_frames(struct picture *picture)
{
	size_t deepest = 0, count = SIZE_MAX;

	for (picture->narrowest = NARROWEST / 2; count > MAX_FRAMES;) {
		picture->narrowest *= 2;
		deepest = count = 0;
		for (uint32_t id = 0; count <= MAX_FRAMES && (id = next_node(picture, id));) {
			if (!is_visible(picture, id))
				continue;
			deepest = max_u64(deepest, picture->tree.nodes.items[id].depth);
			picture->languages |=
				1U << call_tree__tag_at(&picture->tree, id).look / LOOK_LANGUAGE;
			count++;
		}
	}
	return deepest + 1;
}

static void put_frames(const struct picture *picture)
{
	VEC(uint64_t) starts = { 0 }; /* by depth: where the next frame begins */
	uint32_t id = 0;

	fprintf(picture->out,
		"<g id=\"frames\" data-margin=\"%d\" data-width=\"%d\" data-character=\"%.1f\" "
		"font-family=\"monospace\" font-size=\"11\">\n",
		MARGIN, WIDTH - 2 * MARGIN, CHARACTER);
	do {
		const struct call_node *node = &picture->tree.nodes.items[id];

		vec_extend(&starts, (size_t)node->depth + 2);
		if (is_visible(picture, id))
			put_frame(picture, id, starts.items[node->depth]);
		starts.items[node->depth + 1] = starts.items[node->depth];
		starts.items[node->depth] += node->total.period;
	} while ((id = next_node(picture, id)));
	fputs("</g>\n", picture->out);
	vec_free(&starts);
}

/* Gives where it begins. */
static double put_key(FILE *out, double end, uint32_t look, const char *name)
{
	double width = (double)max_u64(strlen(name), 7) * CHARACTER + 16;

	put_box(out, end - width, HEADER - ROW - 6, width, look, "");
	put_label(out, end - width, HEADER - ROW - 6, width, look, name);
	return end - width - 4;
}

static void put_legend(FILE *out, uint32_t languages)
{
	static const struct {
		uint32_t look;
		const char *name;
	} keys[] = { { LOOK_UNNAMED, "unnamed" },
		     { LOOK_INLINED, "inlined" },
		     { LOOK_JIT, "JIT" },
		     { LOOK_KERNEL, "kernel" },
		     { LOOK_USER, "user" } };
	double end = WIDTH - MARGIN;

	fputs("<g font-family=\"monospace\" font-size=\"11\">", out);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		end = put_key(out, end, keys[i].look, keys[i].name);
	for (enum language it = LANGUAGE_NONE + 1; it < LANGUAGE_COUNT; it++)
		if (languages >> it & 1)
			end = put_key(out, end, it * LOOK_LANGUAGE, language__object(it));
	fputs("</g>\n", out);
}

static void put_header(const struct picture *picture)
{
	const struct export_context *context = picture->export->context;
	AUTO(free) char *losses = describe_losses(&picture->export->stats.counts, context->outcome);
	FILE *out = picture->out;

	fprintf(out, "<text x=\"%d\" y=\"20\" font-size=\"15\" font-weight=\"bold\">", MARGIN);
	markup_put(out, context->info->target ?: "", 90);
	fprintf(out, "</text>\n<text id=\"summary\" x=\"%d\" y=\"38\">", MARGIN);
	put_weight(picture, picture->total);
	fputs(" of ", out);
	markup_put(out, *picture->counter->name ? picture->counter->name : "no event", 40);
	fprintf(out, " in %.2f s%s", (double)export_context__duration_ns(context) / NS_PER_SEC,
		*context->filters ? ", with " : "");
	markup_put(out, context->filters, 100);
	fprintf(out, "</text>\n<text id=\"losses\" x=\"%d\" y=\"55\" fill=\"%s\">%s</text>\n",
		MARGIN, *losses ? "#b42318" : "#5f6874", *losses ? losses : "Nothing lost");
	/* The script gives these their words. */
	fprintf(out,
		"<g text-anchor=\"end\" fill=\"#1f63d6\"><text id=\"search\" x=\"%d\" y=\"20\"/>"
		"<text id=\"reset\" x=\"%d\" y=\"37\" font-weight=\"bold\"/></g>\n",
		WIDTH - MARGIN, WIDTH - MARGIN);
	put_legend(out, picture->languages);
}

static int write_svg(struct profile_export *export)
{
	struct picture picture = { .out = export->context->out, .export = export };

	call_tree__init(&picture.tree, export->profile);
	const struct counter_total *total = profile_export__fill(export, &picture.tree);

	picture.counter = &total->counter;
	picture.unit = unit__of(total);
	picture.total = picture.tree.nodes.items[0].total.period;
	picture.scale = (WIDTH - 2 * MARGIN) / (double)(picture.total ?: 1);
	size_t height = HEADER + choose_frames(&picture) * ROW + MARGIN;

	fprintf(picture.out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\" font-family=\"sans-serif\" font-size=\"12\" "
		"fill=\"#1c2128\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
		WIDTH, height, WIDTH, height);
	put_header(&picture);
	put_frames(&picture);
	fputs("<script><![CDATA[\n'use strict';\n", picture.out);
	markup_put_modules(picture.out, svg_modules);
	fputs("]]></script>\n</svg>\n", picture.out);
	call_tree__release(&picture.tree);
	return 0;
}

struct exporter *svg_exporter__new(const struct export_context *context)
{
	const struct profile_options options = { { { KEY_COMM, KEY_SYM }, 2 } };

	return &profile_export__new(sizeof(struct profile_export), context, options, write_svg)
			->exporter;
}
