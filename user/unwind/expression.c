/* The DWARF expressions that call frame information may hold. */
#include <dwarf.h>

#include "unwind/state.h"

#define MAX_DEPTH 32
#define MAX_OPERATIONS 256

/* Any failure sets the cursor's `overrun`. */
struct machine {
	struct state *state;
	struct cursor code;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
};

static void push(struct machine *m, uint64_t value)
{
	if (m->depth == MAX_DEPTH)
		m->code.overrun = true;
	else
		m->stack[m->depth++] = state__wrap(m->state, value);
}

static uint64_t peek(struct machine *m, size_t down)
{
	if (down < m->depth)
		return m->stack[m->depth - 1 - down];
	m->code.overrun = true;
	return 0;
}

static uint64_t pop(struct machine *m)
{
	uint64_t value = peek(m, 0);

	m->depth -= m->depth > 0;
	return value;
}

static int64_t sign_extend(uint64_t value, size_t size)
{
	return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static uint64_t binary(struct machine *m, uint8_t op)
{
	uint64_t b = pop(m), a = pop(m);
	int64_t signed_a = sign_extend(a, m->state->word),
		signed_b = sign_extend(b, m->state->word);

	switch (op) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (!b)
			break;
		return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
	case DW_OP_mod:
		if (!b)
			break;
		return a % b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return signed_a >> min_u64(b, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return signed_a >= signed_b;
	case DW_OP_gt:
		return signed_a > signed_b;
	case DW_OP_le:
		return signed_a <= signed_b;
	case DW_OP_lt:
		return signed_a < signed_b;
	default:
		break;
	}
	m->code.overrun = true;
	return 0;
}

static uint64_t register_plus_offset(struct machine *m, uint64_t number)
{
	uint64_t value = 0;

	m->code.overrun |= !state__reg(m->state, reg_from_dwarf(number, m->state->word), &value);
	return value + cursor__sleb(&m->code);
}

static uint64_t dereference(struct machine *m, size_t size)
{
	uint64_t address = pop(m), value = 0;

	if (m->code.overrun || !size || size > 8 || !state__read(m->state, address, size, &value))
		m->code.overrun = true;
	return value;
}

/* The opcodes from const1u to const8s go by size, unsigned and then signed. */
static uint64_t constant(struct machine *m, uint8_t op)
{
	size_t size = 1U << (op - DW_OP_const1u) / 2;
	uint64_t value = cursor__uint(&m->code, size);

	return (op - DW_OP_const1u) % 2 ? (uint64_t)sign_extend(value, size) : value;
}

/* The operations that push one result. */
static uint64_t compute(struct machine *m, uint8_t op)
{
	uint64_t value;

	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_const8s:
		return constant(m, op);
	case DW_OP_constu:
		return cursor__uleb(&m->code);
	case DW_OP_consts:
		return cursor__sleb(&m->code);
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_plus_offset(m, op - DW_OP_breg0);
	case DW_OP_bregx:
		return register_plus_offset(m, cursor__uleb(&m->code));
	case DW_OP_deref:
		return dereference(m, m->state->word);
	case DW_OP_deref_size:
		return dereference(m, cursor__u8(&m->code));
	case DW_OP_dup:
		return peek(m, 0);
	case DW_OP_over:
		return peek(m, 1);
	case DW_OP_pick:
		return peek(m, cursor__u8(&m->code));
	case DW_OP_plus_uconst:
		value = pop(m);
		return value + cursor__uleb(&m->code);
	case DW_OP_neg:
		return -pop(m);
	case DW_OP_not:
		return ~pop(m);
	case DW_OP_abs:
		value = pop(m);
		return sign_extend(value, m->state->word) < 0 ? -value : value;
	default:
		return binary(m, op);
	}
}

/* Moves the top of the stack under the next `count` - 1 entries. */
static void rotate(struct machine *m, size_t count)
{
	peek(m, count - 1);
	if (m->code.overrun)
		return;
	uint64_t *first = &m->stack[m->depth - count], top = first[count - 1];

	memmove(first + 1, first, (count - 1) * sizeof(*first));
	*first = top;
}

static void execute(struct machine *m, uint8_t op)
{
	if (op == DW_OP_skip || op == DW_OP_bra) {
		int16_t distance = (int16_t)cursor__u16(&m->code);

		if (op == DW_OP_skip || pop(m))
			cursor__seek(&m->code, m->code.at + distance);
	} else if (op == DW_OP_swap || op == DW_OP_rot) {
		rotate(m, op == DW_OP_swap ? 2 : 3);
	} else if (op == DW_OP_drop) {
		pop(m);
	} else if (op != DW_OP_nop) {
		push(m, compute(m, op));
	}
}

bool state__evaluate(struct state *state, const struct cfi_value *rule, const uint64_t *first,
		     uint64_t *result)
{
	struct machine m = { state, cursor__over(rule->expression, rule->expression_size) };

	state->failure = STACK_BAD_FRAME; /* unless a failed read knows better */
	if (first)
		push(&m, *first);
	for (size_t i = 0; i < MAX_OPERATIONS && cursor__left(&m.code); i++)
		execute(&m, cursor__u8(&m.code));
	*result = pop(&m);
	return !m.code.overrun && !cursor__left(&m.code);
}
