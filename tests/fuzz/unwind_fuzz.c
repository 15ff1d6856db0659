/*
 * The input is a byte of options, registers and stack words of two bytes each, 256 bytes of code,
 * and the unwind table: .eh_frame, .debug_frame or .gopclntab.
 */
#include "runtime/runtime.h"
#include "tiny_elf.h"
#include "unwind/rules.h"
#include "unwind/unwind.h"

#define STACK 0x8000
#define STACK_WORDS 64
#define JIT 0x4000

struct world {
	struct unwind_space space;
	struct image *image;
	struct cursor made_code; /* at JIT, over and over */
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool find(struct unwind_space *space, uint64_t address, struct code_place *place)
{
	struct world *world = container_of(space, struct world, space);

	*place = (struct code_place){ NULL, address };
	if (address < JIT)
		*place = (struct code_place){ world->image, address, .serial = 1,
					      .start = TINY_CODE_OFF, .size = JIT - TINY_CODE_OFF };
	return address >= TINY_CODE_OFF && address < STACK;
}

static struct cursor read_code(struct unwind_space *space, uint64_t address, bool is_fresh,
			       uint64_t *hash)
{
	struct cursor c = container_of(space, struct world, space)->made_code;

	c.at = c.size ? address % c.size : 0;
	*hash = 1;
	return c;
}

static struct jit_frame describe(struct unwind_space *space, uint64_t address)
{
	return (struct jit_frame){ address >> 12 & 3, (address >> 8 & 15) * 16, address & ~15ULL };
}

/* The first walk learns the call sites, and the second takes the shortcut through them. */
static void check_shortcut(const struct unwind_input *input, struct world *world,
			   const struct unwind_frame *expected, size_t expected_count,
			   enum stack_end end)
{
	static struct unwind_frame frames[STACK_MAX_FRAMES];
	static struct call_sites sites;
	size_t count;

	memset(&sites, 0, sizeof(sites));
	world->space.sites = &sites;
	for (int walk = 0; walk < 2; walk++) {
		if (unwind(input, &world->space, frames, &count) != end || count != expected_count)
			abort();
		while (count--) {
			if (frames[count].address != expected[count].address ||
			    frames[count].sp != expected[count].sp ||
			    frames[count].bp != expected[count].bp)
				abort();
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const tables[] = { ".eh_frame", ".debug_frame", ".gopclntab", "none" };
	static struct unwind_frame frames[STACK_MAX_FRAMES];
	static struct rule_cache rules;
	struct cursor c = cursor__over(bytes, size);
	uint8_t options = cursor__u8(&c);
	uint64_t words[STACK_WORDS];
	const uint64_t go_section[] = { 16ULL << 32 | SECTION_GO, STACK + sizeof(words) / 2,
					STACK + sizeof(words) / 4 };
	struct unwind_input input = {
		.is_32bit = options & 4,
		.in_syscall = options & 8,
		.copies = { { STACK, sizeof(words), (const uint8_t *)words } },
		.start_stack = STACK + sizeof(words),
		.sections = cursor__over(go_section, sizeof(go_section)),
	};
	size_t count;

	for (size_t i = 0; i < UNWIND_REG_COUNT; i++)
		input.regs[i] = cursor__u16(&c);
	for (size_t i = 0; i < STACK_WORDS; i++)
		words[i] = cursor__u16(&c);
	AUTO(image__free) struct image *image = tiny_elf(tables[options & 3], c);
	struct world world = {
		{ find, describe, read_code, .landmarks = options & 8 ? LANDMARKS_OF_RUNTIMES : 0,
		  .rules = memset(&rules, 0, sizeof(rules)),
		  .helpers = runtimes__unwind_helpers(all_runtimes) },
		image,
		cursor__over(bytes + c.at, cursor__left(&c)),
	};

	if (!image)
		return 0;
	input.code = bytes + c.at;
	input.code_size = options >> 4 << 2;
	enum stack_end end = unwind(&input, &world.space, frames, &count);

	if (end >= STACK_END_COUNT || !count)
		abort();
	/* A walk that ran out of time gets further by the shortcut. */
	if (end != STACK_TOO_DEEP)
		check_shortcut(&input, &world, frames, count, end);
	while (--count) {
		if (!frames[count].mapped)
			abort();
	}
	return 0;
}
