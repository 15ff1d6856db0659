#include "runtime/ruby/ruby.h"

#define LINE_SIZE 12
/* The index has a count for each of the first words, and then blocks of bits. */
#define COUNTED_WORDS 54
#define COUNTS_IN_WORD 9
#define BLOCK_BITS 512
#define BLOCK_SIZE 80

static const struct {
	uint32_t version;
	struct ruby_layout layout;
} versions[] = {
	{ 301, { 64, 16, true, 120 } },
	{ 302, { 64, 24, false, 112 } },
	{ 303, { 56, 24, false, 112, 152, 128, 12 } },
	{ 304, { 56, 24, false, 112, 152, 128, 13 } },
	{ 400, { 56, 24, false, 112, 152, 136, 13 } },
};

static bool describe(const struct image *image, struct interpreter *out)
{
	struct cursor numbers = image__landmark_bytes(image, LANDMARK_RUBY_VERSION);
	uint32_t version = 100 * cursor__u32(&numbers);
	uint64_t symbols;

	version += cursor__u32(&numbers);
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].version == version &&
		    image__find_landmark(image, LANDMARK_RUBY_SYMBOLS, &symbols)) {
			*out = (struct interpreter){ .state = symbols,
						     .kind = INTERPRETER_RUBY,
						     .ruby = versions[i].layout };
			return true;
		}
	}
	return false;
}

/* How many entries of the table of lines begin at or before this word; 0 if that is not known. */
static uint64_t entries_up_to(struct cursor index, uint64_t word)
{
	if (word < COUNTED_WORDS) {
		cursor__seek(&index, word / COUNTS_IN_WORD * sizeof(uint64_t));
		return cursor__u64(&index) >> word % COUNTS_IN_WORD * 7 & 127;
	}
	word -= COUNTED_WORDS;
	cursor__seek(&index, COUNTED_WORDS / COUNTS_IN_WORD * sizeof(uint64_t) +
				     word / BLOCK_BITS * BLOCK_SIZE);
	uint64_t count = (uint32_t)cursor__u64(&index);

	cursor__u64(&index);
	for (word %= BLOCK_BITS; word >= 64; word -= 64)
		count += __builtin_popcountll(cursor__u64(&index));
	count += __builtin_popcountll(cursor__u64(&index) << (63 - word));
	return index.overrun ? 0 : count;
}

static uint32_t line_of(const struct description *code, uint32_t position)
{
	struct cursor lines = described_table__cursor(&code->lines);
	uint64_t count =
		lines.size == LINE_SIZE
			? 1
			: entries_up_to(described_table__cursor(&code->index), position - 1);

	if (!position || !count)
		return 0;
	cursor__seek(&lines, (count - 1) * LINE_SIZE);
	int32_t line = (int32_t)cursor__u32(&lines);

	return line > 0 ? line : 0;
}

/* As in Ruby's own backtraces: `block in Cart#total`, and `Cart.build` for a class method. */
static char *name_of(const struct description *code)
{
	const char *space = strrchr(code->name, ' '), *method = space ? space + 1 : code->name;

	if (!*code->class || *code->class == '#' ||
	    (space && strchr(code->name, '<') && *method != '<'))
		return xstrdup(code->name);
	return xasprintf("%.*s%s%c%s", (int)(method - code->name), code->name, code->class,
			 description__value(code, 0) ? '.' : '#', method);
}

static bool is_loop(const struct code_place *place)
{
	uint64_t start;

	return image__find_landmark(place->image, LANDMARK_RUBY, &start) &&
	       place->file_off - image__offset_in_fde(place->image, place->file_off) == start;
}

static const struct interpreter_module interpreter = {
	.kind = INTERPRETER_RUBY,
	.language = LANGUAGE_RUBY,
	.file_name = "ruby",
	.loop = LANDMARK_RUBY,
	.is_loop = is_loop,
	.describe = describe,
	.name = name_of,
	.line = line_of,
};

static bool is_ruby(const struct image *image)
{
	return image__has_landmark(image, LANDMARK_RUBY);
}

static const struct unwind_helper unwind_helper = { .ends_fibers_with_zero = is_ruby };

const struct runtime ruby_runtime = {
	.unwind = &unwind_helper,
	.interpreter = &interpreter,
	.versions = "Ruby 3.1 to 4.0",
};
