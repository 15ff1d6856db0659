/*
 * The input is a byte of options, registers and stack words of two bytes each, 256 bytes of code,
 * and the unwind table: .eh_frame, .debug_frame or .gopclntab.
 */
#include "tiny_elf.h"
#include "unwind/unwind.h"

#define STACK 0x8000
#define STACK_WORDS 64
#define JIT 0x4000

struct world {
	struct unwind_space space;
	struct image *image;
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool find(struct unwind_space *space, uint64_t address, struct code_place *place)
{
	struct world *world = container_of(space, struct world, space);

	*place = (struct code_place){ address < JIT ? world->image : NULL, address };
	return address >= TINY_CODE_OFF && address < STACK;
}

static struct jit_frame describe(struct unwind_space *space, uint64_t address)
{
	return (struct jit_frame){ address >> 12 & 3, (address >> 8 & 15) * 16, address & ~15ULL };
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const tables[] = { ".eh_frame", ".debug_frame", ".gopclntab", "none" };
	static struct unwind_frame frames[STACK_MAX_FRAMES];
	struct cursor c = cursor__over(bytes, size);
	uint8_t options = cursor__u8(&c);
	uint64_t words[STACK_WORDS];
	struct unwind_input input = {
		.is_32bit = options & 4,
		.in_syscall = options & 8,
		.copies = { { STACK, sizeof(words), (const uint8_t *)words } },
		.start_stack = STACK + sizeof(words),
		.goroutine_sp = STACK + sizeof(words) / 2,
		.scheduler_sp = STACK + sizeof(words) / 4,
	};
	size_t count;

	for (size_t i = 0; i < UNWIND_REG_COUNT; i++)
		input.regs[i] = cursor__u16(&c);
	for (size_t i = 0; i < STACK_WORDS; i++)
		words[i] = cursor__u16(&c);
	AUTO(image__free) struct image *image = tiny_elf(tables[options & 3], c);
	struct world world = { { find, describe }, image };

	if (!image)
		return 0;
	input.code = bytes + c.at;
	input.code_size = options >> 4 << 2;
	if (unwind(&input, &world.space, frames, &count) >= STACK_END_COUNT || !count)
		abort();
	while (--count) {
		if (!frames[count].mapped)
			abort();
	}
	return 0;
}
