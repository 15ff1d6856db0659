#include "object/cfi.h"

#include <dwarf.h>

#define MAX_REMEMBERED 8

struct machine {
	const struct cie *cie;
	uint8_t word;
	uint64_t location;
	struct cfi_row *row;
	struct cfi_row initial;
	struct cfi_row remembered[MAX_REMEMBERED];
	size_t depth;
};

static void set_rule(struct machine *m, uint64_t column, struct cfi_value value)
{
	enum reg reg = reg_from_dwarf(column, m->word);

	if (reg < REG_NUM_COUNT)
		m->row->regs[reg] = value;
}

static void restore_rule(struct machine *m, uint64_t column)
{
	enum reg reg = reg_from_dwarf(column, m->word);

	if (reg < REG_NUM_COUNT)
		m->row->regs[reg] = m->initial.regs[reg];
}

static struct cfi_value factored(const struct machine *m, enum cfi_how how, uint64_t factor)
{
	return (struct cfi_value){ .how = how, .offset = (int64_t)(factor * m->cie->data_align) };
}

static struct cfi_value expression(struct cursor *c, enum cfi_how how)
{
	struct cursor block = cursor__slice(c, cursor__uleb(c));

	return (struct cfi_value){ .how = how,
				   .expression = block.bytes,
				   .expression_size = block.size };
}

/* The rule that an instruction gives to the register in its first operand. */
static struct cfi_value parse_rule(const struct machine *m, uint8_t op, struct cursor *c)
{
	switch (op) {
	case DW_CFA_offset_extended:
		return factored(m, CFI_AT_OFFSET, cursor__uleb(c));
	case DW_CFA_offset_extended_sf:
		return factored(m, CFI_AT_OFFSET, cursor__sleb(c));
	case DW_CFA_GNU_negative_offset_extended:
		return factored(m, CFI_AT_OFFSET, -cursor__uleb(c));
	case DW_CFA_val_offset:
		return factored(m, CFI_IS_OFFSET, cursor__uleb(c));
	case DW_CFA_val_offset_sf:
		return factored(m, CFI_IS_OFFSET, cursor__sleb(c));
	case DW_CFA_undefined:
		return (struct cfi_value){ .how = CFI_UNDEFINED };
	case DW_CFA_same_value:
		return (struct cfi_value){ .how = CFI_SAME };
	case DW_CFA_register:
		return (struct cfi_value){ .how = CFI_REGISTER,
					   .reg = reg_from_dwarf(cursor__uleb(c), m->word) };
	case DW_CFA_expression:
		return expression(c, CFI_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return expression(c, CFI_IS_EXPRESSION);
	default:
		c->overrun = true;
		return (struct cfi_value){ 0 };
	}
}

/* False if `op` is not about the CFA. */
static bool define_cfa(struct machine *m, uint8_t op, struct cursor *c)
{
	struct cfi_value *cfa = &m->row->cfa;

	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register) {
		cfa->how = CFI_REGISTER;
		cfa->reg = reg_from_dwarf(cursor__uleb(c), m->word);
	}
	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset) {
		cfa->offset = (int64_t)cursor__uleb(c);
	} else if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf) {
		cfa->offset = factored(m, CFI_REGISTER, cursor__sleb(c)).offset;
	} else if (op == DW_CFA_def_cfa_expression) {
		/* Assembly may name a register afterwards and count on the old offset. */
		int64_t offset = cfa->offset;

		*cfa = expression(c, CFI_IS_EXPRESSION);
		cfa->offset = offset;
	} else {
		return op == DW_CFA_def_cfa_register;
	}
	return true;
}

static void run_extended(struct machine *m, uint8_t op, struct cursor *c)
{
	switch (op) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		m->location +=
			cursor__uint(c, 1U << (op - DW_CFA_advance_loc1)) * m->cie->code_align;
		break;
	case DW_CFA_restore_extended:
		restore_rule(m, cursor__uleb(c));
		break;
	case DW_CFA_remember_state:
		if (m->depth == MAX_REMEMBERED)
			c->overrun = true;
		else
			m->remembered[m->depth++] = *m->row;
		break;
	case DW_CFA_restore_state:
		if (m->depth == 0)
			c->overrun = true;
		else
			*m->row = m->remembered[--m->depth];
		break;
	case DW_CFA_GNU_args_size:
		cursor__uleb(c);
		break;
	default:
		if (!define_cfa(m, op, c)) {
			uint64_t column = cursor__uleb(c);

			set_rule(m, column, parse_rule(m, op, c));
		}
	}
}

static bool run(struct machine *m, struct cursor c, uint64_t vaddr)
{
	while (cursor__left(&c) && m->location <= vaddr) {
		uint8_t op = cursor__u8(&c), operand = op & 0x3f;

		if ((op & 0xc0) == DW_CFA_advance_loc)
			m->location += operand * m->cie->code_align;
		else if ((op & 0xc0) == DW_CFA_offset)
			set_rule(m, operand, factored(m, CFI_AT_OFFSET, cursor__uleb(&c)));
		else if ((op & 0xc0) == DW_CFA_restore)
			restore_rule(m, operand);
		else
			run_extended(m, op, &c);
	}
	return !c.overrun;
}

bool cfi__row(const struct eh_frame *eh, const struct fde_range *range, uint64_t vaddr,
	      struct cfi_row *row)
{
	struct machine m; /* large, so not zeroed */
	struct fde fde;

	if (!eh_frame__parse(eh, range, &fde) ||
	    reg_from_dwarf(fde.cie.return_column, eh->word) != REG_NUM_IP)
		return false;
	*row = (struct cfi_row){ .is_signal_frame = fde.cie.is_signal_frame,
				 .program_size = fde.cie.program.size + fde.program.size };
	m.cie = &fde.cie;
	m.word = eh->word;
	m.location = fde.start;
	m.row = row;
	m.initial = *row;
	m.depth = 0;
	if (!run(&m, fde.cie.program, vaddr))
		return false;
	m.initial = *row;
	return run(&m, fde.program, vaddr) && row->cfa.how != CFI_SAME;
}
