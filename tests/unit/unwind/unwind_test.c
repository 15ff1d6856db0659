/* Hand-made stacks: frame pointers, each reason for stopping, and arbitrary bytes. */
#include <dwarf.h>
#include <stdlib.h>

#include "base/hash.h"
#include "object/fixture.h"
#include "runtime/runtime.h"
#include "unwind/rules.h"
#include "unwind/state.h"

#define STACK 0x7000000
#define JIT 0x10000
#define PROGRAM 0x400000
#define CODE_SIZE (2 * MIB)
#define WORDS (2 * STACK_MAX_FRAMES + 8)

struct world {
	struct unwind_space space;
	struct image *image;
	uint64_t in_start; /* a return address in _start */
	struct unwind_input input;
	uint64_t words[WORDS];
	struct unwind_frame frames[STACK_MAX_FRAMES];
	size_t count;
	uint8_t made_code[UNWIND_PAGE_SIZE]; /* at JIT */
	struct rule_cache rules;
};

static bool find(struct unwind_space *space, uint64_t address, struct code_place *place)
{
	struct world *w = container_of(space, struct world, space);

	*place = (struct code_place){ address >= PROGRAM ? w->image : NULL, address - PROGRAM };
	return address - JIT < JIT || address - PROGRAM < CODE_SIZE;
}

static struct cursor read_code(struct unwind_space *space, uint64_t address, bool is_fresh,
			       uint64_t *hash)
{
	struct world *w = container_of(space, struct world, space);

	if (address - JIT >= sizeof(w->made_code))
		return (struct cursor){ 0 };
	struct cursor c = cursor__over(w->made_code, sizeof(w->made_code));

	*hash = hash_bytes(w->made_code, sizeof(w->made_code));
	c.at = address - JIT;
	return c;
}

#define WRITE_CODE(address, bytes) memcpy(w->made_code + (address)-JIT, bytes, sizeof(bytes) - 1)
#define CALL "\xff\xd0"
#define RUNNING(bytes) \
	(w->input.code = (const uint8_t *)(bytes), w->input.code_size = sizeof(bytes) - 1)

static int set_up(void **state)
{
	struct world *w = xcalloc(1, sizeof(*w));

	w->space.find = find;
	w->space.rules = &w->rules;
	w->space.helpers = runtimes__unwind_helpers(all_runtimes);
	w->image = fixture_image("chain-static");
	w->in_start = PROGRAM + fixture_offset("chain-static", "_start") + 8;
	w->input.regs[UNWIND_IP] = JIT;
	w->input.regs[UNWIND_SP] = STACK;
	w->input.copies[0] = (struct stack_copy){ STACK, sizeof(w->words), (uint8_t *)w->words };
	*state = w;
	return 0;
}

static int tear_down(void **state)
{
	struct world *w = *state;

	image__free(w->image);
	free(w);
	return 0;
}

/* Links `depth` frame records, from the third word of the stack up to _start. */
static void chain(struct world *w, size_t depth)
{
	w->input.regs[UNWIND_BP] = STACK + 16;
	for (size_t i = 1; i <= depth; i++) {
		w->words[2 * i] = STACK + 16 * (i + 1);
		w->words[2 * i + 1] = i < depth ? JIT + i : w->in_start;
	}
}

static void expect(struct world *w, enum stack_end end, size_t count)
{
	assert_int_equal(unwind(&w->input, &w->space, w->frames, &w->count), end);
	assert_int_equal(w->count, count);
}

static void follows_frame_pointers(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	expect(w, STACK_WHOLE, 4);
	assert_int_equal(w->frames[2].address, JIT + 1);
	assert_int_equal(w->frames[2].sp, STACK + 48);
	assert_int_equal(w->frames[2].bp, STACK + 48);
	assert_int_equal(w->frames[3].address, w->in_start - 1);
}

static void finds_the_caller_in_a_prologue(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	w->words[0] = w->input.regs[UNWIND_BP];
	w->words[1] = JIT + 100;
	expect(w, STACK_NO_UNWIND_INFO, 4);
	RUNNING("\x48\x89\xe5\xe8\0\0\0\0"); /* mov %rsp, %rbp; call */
	expect(w, STACK_WHOLE, 5);
	assert_int_equal(w->frames[1].address, JIT + 99);
}

static void a_possibly_skipped_caller_is_not_whole(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	w->words[0] = JIT + 100;
	expect(w, STACK_NO_UNWIND_INFO, 4);
}

static void a_frameless_leaf_has_its_caller_on_top(void **state)
{
	struct world *w = *state;

	w->words[0] = w->in_start;
	expect(w, STACK_NO_UNWIND_INFO, 1);
	RUNNING("\xc3");
	expect(w, STACK_WHOLE, 2);
}

/* The frame pointer is the grandcaller's, and the loop is longer than the sample's bytes. */
static void code_in_memory_gives_the_caller_that_the_frame_pointer_skips(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	w->space.read_code = read_code;
	w->words[1] = JIT + 100;
	WRITE_CODE(JIT + 98, CALL);
	expect(w, STACK_NO_UNWIND_INFO, 4);
	WRITE_CODE(JIT, "\xff\xc9\x75\xfc\x58\xc3"); /* dec; jnz; pop %rax; ret */
	expect(w, STACK_WHOLE, 5);
	assert_int_equal(w->frames[1].address, JIT + 99);
}

/* The caller never returns, and has a stale return address among its variables. */
static void a_prologue_proves_the_frame_pointer(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	w->space.read_code = read_code;
	w->words[0] = w->words[1] = JIT + 70;
	RUNNING("\xc3");
	WRITE_CODE(JIT + 68, CALL "\x0f\x0b");
	expect(w, STACK_NO_UNWIND_INFO, 5);
	WRITE_CODE(JIT + 61, "\xcc\xcc\xcc\x55\x48\x89\xe5");
	expect(w, STACK_NO_UNWIND_INFO, 5);
	WRITE_CODE(JIT + 128, CALL);
	w->words[3] = JIT + 130;
	expect(w, STACK_WHOLE, 5);
}

static void an_address_that_follows_no_call_is_no_caller(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	w->space.read_code = read_code;
	w->words[0] = JIT + 100;
	expect(w, STACK_WHOLE, 4);
	WRITE_CODE(JIT + 98, CALL);
	expect(w, STACK_NO_UNWIND_INFO, 4);
}

static void expect_caller(struct world *w, uint64_t return_address, size_t count)
{
	expect(w, STACK_WHOLE, count);
	assert_int_equal(w->frames[1].address, return_address - 1);
}

/* The same registers and stack each time, with a code address on top: only the code differs. */
static void the_next_instructions_tell_a_return_address_from_a_stale_one(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	w->words[0] = JIT + 100;
	RUNNING("\x55\x48\x89\xe5\xe8\0\0\0\0"); /* push %rbp; mov %rsp, %rbp; call */
	expect_caller(w, JIT + 100, 5);
	RUNNING("\x48\x39\xc8\x77\x40\xc3"); /* cmp; ja; ret */
	expect_caller(w, JIT + 100, 5);
	RUNNING("\x48\x89\xec\x5d\xc3"); /* mov %rbp, %rsp; pop %rbp; ret */
	expect_caller(w, JIT + 1, 4);
	RUNNING("\x50\xff\xd0"); /* push %rax; call *%rax: a call proves no frame */
	expect(w, STACK_NO_UNWIND_INFO, 4);
	w->input.regs[UNWIND_CX] = JIT + 200;
	RUNNING("\x48\x01\xdc\x51\xc3"); /* add %rbx, %rsp; push %rcx; ret */
	w->words[0] = 0;
	expect_caller(w, JIT + 200, 5);
}

static void a_loop_that_shows_nothing_leaves_the_doubt(void **state)
{
	struct world *w = *state;

	chain(w, 3);
	w->input.regs[UNWIND_SP] += 8;
	w->words[1] = JIT + 100;
	RUNNING("\x90\xeb\xfd");
	expect(w, STACK_NO_UNWIND_INFO, 4);
}

static struct jit_frame describe_sized(struct unwind_space *space, uint64_t address)
{
	return (struct jit_frame){ JIT_FRAME_SIZED, 32, JIT + 5 };
}

static void frames_of_known_size_need_no_frame_pointer(void **state)
{
	struct world *w = *state;
	const char *code = "\x55\x48\x83\xec\x10\x90\xe8\0\0\0\0"; /* push %rbp; sub $16, %rsp */
	static const struct {
		size_t at, sp_word;
	} places[] = { { 0, 3 }, { 1, 2 }, { 5, 0 } };

	w->space.describe = describe_sized;
	w->words[3] = JIT + 100;
	w->words[7] = w->in_start;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		w->input.regs[UNWIND_IP] = JIT + places[i].at;
		w->input.regs[UNWIND_SP] = STACK + 8 * places[i].sp_word;
		w->input.code = (const uint8_t *)code + places[i].at;
		w->input.code_size = 11 - places[i].at;
		expect_caller(w, JIT + 100, 3);
	}
	w->input.regs[UNWIND_SP] = STACK + 16;
	RUNNING("\x5d\xc3");
	expect_caller(w, JIT + 100, 3);
}

static void says_why_it_stopped(void **state)
{
	struct world *w = *state;
	uint64_t holes[2] = { 2 };

	chain(w, STACK_MAX_FRAMES);
	expect(w, STACK_TOO_DEEP, STACK_MAX_FRAMES);
	w->input.copies[0].holes = holes;
	expect(w, STACK_COPY_FAILED, UNWIND_PAGE_SIZE / 16);
	w->input.copies[0].size = 160;
	expect(w, STACK_COPY_LIMIT, 10);
	w->words[6] = STACK + 16; /* a loop */
	expect(w, STACK_NO_UNWIND_INFO, 4);
	w->words[4] = 0; /* the chain merely ends */
	expect(w, STACK_NO_UNWIND_INFO, 3);
	w->input.regs[UNWIND_IP] = PROGRAM + fixture_offset("chain-static", "main");
	expect(w, STACK_NO_MAPPING, 1);
	w->input.copies[0].size = 0;
	expect(w, STACK_COPY_FAILED, 1);
	w->input.regs[UNWIND_IP] = 1;
	expect(w, STACK_NO_MAPPING, 1);
	assert_false(w->frames[0].mapped);
}

static uint64_t plausible(uint64_t *seed)
{
	uint64_t value = fixture_random(seed), rest = value >> 8;

	if (value % 8 < 4)
		return PROGRAM + rest % (600 * KIB);
	return value % 8 < 7 ? STACK + rest % 512 * 8 : value;
}

static void survives_any_stack(void **state)
{
	struct world *w = *state;
	uint64_t seed = 7;
	size_t deepest = 0;

	for (int round = 0; round < 20000; round++) {
		size_t size = fixture_random(&seed) % 4096;

		for (size_t i = 0; i < 512; i++)
			w->words[i] = plausible(&seed);
		for (size_t i = 0; i < UNWIND_REG_COUNT; i++)
			w->input.regs[i] = plausible(&seed);
		AUTO(free) uint8_t *bytes = xmemdup(w->words, size);

		w->input.copies[0] = (struct stack_copy){ STACK, size, bytes };
		w->input.is_32bit = round % 9 == 0;
		w->input.in_syscall = round % 2;
		assert_in_range(unwind(&w->input, &w->space, w->frames, &w->count), 0,
				STACK_TOO_DEEP);
		for (size_t i = 1; i < w->count; i++)
			assert_true(w->frames[i].mapped);
		deepest = max_u64(deepest, w->count);
	}
	assert_true(deepest > 4);
}

static bool evaluate(struct world *w, const uint8_t *code, size_t size, uint64_t *result)
{
	struct state state = {
		.input = &w->input, .regs[UNWIND_SP] = STACK, .known = 1U << UNWIND_SP, .word = 8
	};
	struct cfi_value rule = { .expression = code, .expression_size = size };

	return state__evaluate(&state, &rule, NULL, result);
}

#define EVALUATE(...) \
	evaluate(w, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }), &result)

static void evaluates_expressions(void **state)
{
	struct world *w = *state;
	uint64_t result, seed = 3;

	w->words[1] = 40;
	assert_true(EVALUATE(DW_OP_breg7, 8, DW_OP_deref, DW_OP_plus_uconst, 2));
	assert_int_equal(result, 42);
	assert_true(EVALUATE(DW_OP_const1s, 0xf8, DW_OP_lit2, DW_OP_div));
	assert_int_equal(result, -4);
	assert_true(
		EVALUATE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit7, DW_OP_rot, DW_OP_minus, DW_OP_mul));
	assert_int_equal(result, -7);
	assert_false(EVALUATE(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff));
	assert_false(EVALUATE(DW_OP_lit1, DW_OP_lit0, DW_OP_div));
	assert_false(EVALUATE(DW_OP_breg0, 0));
	assert_false(EVALUATE(DW_OP_plus));
	for (int round = 0; round < 200000; round++) { /* for the sanitizers */
		uint8_t code[8] = { DW_OP_breg7, 0, DW_OP_const1s, 0x80 };

		for (size_t i = 4; i < sizeof(code); i++)
			code[i] = fixture_random(&seed) % 0x38;
		evaluate(w, code, sizeof(code), &result);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(follows_frame_pointers),
		TEST(finds_the_caller_in_a_prologue),
		TEST(a_possibly_skipped_caller_is_not_whole),
		TEST(a_frameless_leaf_has_its_caller_on_top),
		TEST(code_in_memory_gives_the_caller_that_the_frame_pointer_skips),
		TEST(a_prologue_proves_the_frame_pointer),
		TEST(an_address_that_follows_no_call_is_no_caller),
		TEST(the_next_instructions_tell_a_return_address_from_a_stale_one),
		TEST(a_loop_that_shows_nothing_leaves_the_doubt),
		TEST(frames_of_known_size_need_no_frame_pointer),
		TEST(says_why_it_stopped),
		TEST(survives_any_stack),
		TEST(evaluates_expressions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
