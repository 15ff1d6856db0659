#include "x86/stack_effect.h"

#define MAX_REALIGNMENTS 8

static const struct term UNKNOWN;

struct stack_effect stack_effect__none(uint8_t word)
{
	struct stack_effect effect = { .word = word };

	for (size_t i = 0; i < ARRAY_SIZE(effect.regs); i++)
		effect.regs[i] = (struct term){ .kind = TERM_SUM, .base = i };
	return effect;
}

struct term stack_effect__load(const struct stack_effect *effect, struct term address)
{
	if (address.kind != TERM_SUM)
		return UNKNOWN;
	for (size_t i = 0; i < effect->store_count; i++) {
		if (term__equals(effect->stores[i].address, address))
			return effect->stores[i].value;
	}
	address.kind = TERM_LOAD;
	return address;
}

/* Registers are saved before anything else is stored, so a full table drops later stores. */
static void store(struct stack_effect *effect, struct term address, struct term value)
{
	size_t i = 0;

	while (i < effect->store_count && !term__equals(effect->stores[i].address, address))
		i++;
	if (address.kind != TERM_SUM || i == STACK_EFFECT_MAX_STORES)
		return;
	effect->stores[i].address = address;
	effect->stores[i].value = value;
	effect->store_count += i == effect->store_count;
}

static void push(struct stack_effect *effect, struct term value)
{
	effect->regs[X86_SP] = term__plus(effect->regs[X86_SP], -effect->word);
	store(effect, effect->regs[X86_SP], value);
}

static struct term pop(struct stack_effect *effect)
{
	struct term top = effect->regs[X86_SP];

	effect->regs[X86_SP] = term__plus(top, effect->word);
	return stack_effect__load(effect, top);
}

static struct term address_of(const struct stack_effect *effect, const struct x86_insn *insn)
{
	if (!insn->in_memory || insn->indexed || insn->rm >= X86_NO_BASE)
		return UNKNOWN;
	return term__plus(effect->regs[insn->rm], insn->displacement);
}

static void apply_move(struct stack_effect *effect, const struct x86_insn *insn)
{
	struct term *regs = effect->regs, address = address_of(effect, insn), value;

	if (insn->opcode == 0x89)
		value = regs[insn->reg];
	else if (insn->opcode == 0x8d)
		value = address;
	else
		value = insn->in_memory ? stack_effect__load(effect, address) : regs[insn->rm];
	if (!insn->full_width)
		value = UNKNOWN;
	if (insn->opcode != 0x89)
		regs[insn->reg] = value;
	else if (!insn->in_memory)
		regs[insn->rm] = value;
	else if (insn->rm == X86_SP || insn->rm == X86_BP)
		store(effect, address, value);
}

static void apply_immediate(struct stack_effect *effect, const struct x86_insn *insn)
{
	enum {
		ADD = 0,
		AND = 4,
		SUB = 5,
		CMP = 7
	} operation = insn->reg & 7;

	if (insn->in_memory || operation == CMP)
		return;
	struct term *reg = &effect->regs[insn->rm];

	if (insn->full_width && (operation == ADD || operation == SUB))
		*reg = term__plus(*reg, operation == ADD ? insn->immediate : -insn->immediate);
	else if (operation == AND && insn->rm == X86_SP && effect->realignments < MAX_REALIGNMENTS)
		*reg = (struct term){ TERM_SUM, STACK_EFFECT_REGS + effect->realignments++, 0 };
	else
		*reg = UNKNOWN;
}

/* Arithmetic between registers, exchanges and conditional moves: how a stack pointer gets lost. */
static void forget_results(struct stack_effect *effect, const struct x86_insn *insn)
{
	uint8_t op = insn->opcode;
	bool arithmetic = !insn->map && op < 0x38, exchange = !insn->map && op == 0x87;
	bool conditional = insn->map == 1 && (op & 0xf0) == 0x40 && insn->full_width;

	if (!insn->has_modrm)
		return;
	if ((arithmetic && (op & 7) == 3) || exchange || conditional)
		effect->regs[insn->reg] = UNKNOWN;
	if (!insn->in_memory && ((arithmetic && (op & 7) == 1) || exchange))
		effect->regs[insn->rm] = UNKNOWN;
}

void stack_effect__apply(struct stack_effect *effect, const struct x86_insn *insn)
{
	unsigned int named = (insn->opcode & 7) | (insn->rex & 1) << 3;
	struct term *regs = effect->regs, value;

	switch (insn->map << 8 | insn->opcode) {
	case 0x50 ... 0x57:
		push(effect, regs[named]);
		break;
	case 0x58 ... 0x5f:
		value = pop(effect);
		regs[named] = value;
		break;
	case 0xff:
		if ((insn->reg & 7) == 6)
			push(effect, UNKNOWN);
		break;
	case 0x68:
	case 0x6a:
	case 0x9c:
		push(effect, UNKNOWN);
		break;
	case 0x8f:
	case 0x9d:
		pop(effect);
		break;
	case 0xc9: /* leave */
		regs[X86_SP] = regs[X86_BP];
		regs[X86_BP] = pop(effect);
		break;
	case 0x60: /* pusha, popa, enter */
	case 0x61:
	case 0xc8:
		regs[X86_SP] = UNKNOWN;
		break;
	case 0xb8 ... 0xbf:
		regs[named] = UNKNOWN;
		break;
	case 0x89:
	case 0x8b:
	case 0x8d:
		apply_move(effect, insn);
		break;
	case 0x81:
	case 0x83:
		apply_immediate(effect, insn);
		break;
	default:
		forget_results(effect, insn);
	}
}
