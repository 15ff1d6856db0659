/* A shortcut for state__step_simple. It gives the same frames, and leaves every failure to that. */
#include "unwind/walk.h"

#define WORD 8
#define PRESERVED (1U << UNWIND_BX | 1U << UNWIND_BP | 0xfU << REG_NUM_R12)

void walk__learn_site(struct walk *walk, const struct code_place *place,
		      const struct frame_rule *rule)
{
	struct call_site site = { place->serial, place->file_off, rule->cfa_offset,
				  .from_bp = rule->cfa_reg == UNWIND_BP, .depth = 1 };

	if (!walk->space->sites || !place->serial || place->file_off > UINT32_MAX ||
	    !walk->state.in_call || rule->word != WORD ||
	    (rule->flags & ~(RULE_BARE | RULE_FRAMED)) ||
	    (rule->cfa_reg != UNWIND_SP && rule->cfa_reg != UNWIND_BP))
		return;
	for (size_t i = 0; i < RULE_SAVED_COUNT; i++) {
		int words = rule->saved[i] / WORD;

		if (rule->saved[i] % WORD || words > 0 || words < -INT8_MAX)
			return;
		site.saved[i] = (int8_t)words;
		site.saves |= (words != 0) << i;
		site.depth = max_u64(site.depth, -words);
	}
	struct call_site *slot = call_sites__slot(walk->space->sites, site.serial, site.file_off);

	if (!call_site__is(slot, site.serial, site.file_off))
		*slot = site;
}

static uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* The part of a copy that lies around the stack pointer and has no hole. */
static struct stack_copy solid_part(const struct state *state)
{
	uint64_t sp = state->regs[UNWIND_SP];
	const struct stack_copy *copy = &state->input->copies[0];

	if (!stack_copy__holds(copy, sp, 1))
		copy++;
	if (!stack_copy__holds(copy, sp, 1) || copy->address + copy->size < sp)
		return (struct stack_copy){ 0 };
	uint64_t end = sp, limit = copy->address + copy->size;

	while (end >= sp && end < limit && !stack_copy__is_hole(copy, end))
		end = (end | (UNWIND_PAGE_SIZE - 1)) + 1;
	return (struct stack_copy){ sp, end < sp ? 0 : min_u64(end, limit) - sp,
				    copy->bytes + (sp - copy->address) };
}

/* Only the frame pointer steers a walk, so the registers are fetched once, at the end. */
static void restore_registers(struct walk *walk, const struct unwind_frame *first,
			      const struct unwind_frame *last, unsigned int wanted)
{
	const uint8_t *regs = rule_saved_regs(WORD);

	for (const struct unwind_frame *frame = last; wanted && frame >= first; frame--) {
		for (unsigned int found = frame->site->saves & wanted; found; found &= found - 1) {
			size_t i = __builtin_ctz(found);

			walk->state.regs[regs[i]] =
				word_at(frame->top + (ptrdiff_t)frame->site->saved[i] * WORD);
		}
		wanted &= ~frame->site->saves;
	}
}

size_t walk__pass_sites(struct walk *walk, struct unwind_frame *frames, size_t count)
{
	struct state *state = &walk->state;
	struct call_sites *sites = walk->space->sites;

	if (!sites || !state->in_call || state->word != WORD || walk->doubted_unless_framed ||
	    (state->known & PRESERVED) != PRESERVED)
		return count;
	if (!stack_copy__holds(&walk->solid, state->regs[UNWIND_SP], 1))
		walk->solid = solid_part(state);
	const struct stack_copy solid = walk->solid;
	struct unwind_frame *first = &frames[count - 1], *frame = first;
	struct code_place place = first->place;
	uint64_t address = first->address, file_off = place.file_off;
	uint64_t sp = state->regs[UNWIND_SP], bp = state->regs[UNWIND_BP];
	unsigned int saves = 0;

	while (frame < &frames[STACK_MAX_FRAMES - 1] && place.serial) {
		struct call_site *site = call_sites__slot(sites, place.serial, file_off);
		uint64_t cfa = (site->from_bp ? bp : sp) + site->cfa_offset;
		uint64_t into = cfa - solid.address;

		if (!call_site__is(site, place.serial, file_off) || cfa <= sp ||
		    into > solid.size || into < (uint64_t)site->depth * WORD)
			break;
		const uint8_t *top = solid.bytes + into;
		uint64_t caller = word_at(top - WORD) - 1;

		file_off += caller - address;
		if (caller - place.start >= place.size) {
			struct code_place next;

			if (!walk->space->find(walk->space, caller, &next))
				break;
			place = next;
			file_off = next.file_off;
		}
		uint64_t saved_bp = word_at(top + (ptrdiff_t)(site->saved[0] ?: -1) * WORD);

		bp = site->saved[0] ? saved_bp : bp;
		sp = cfa;
		saves |= site->saves;
		frame->site = site;
		frame->top = top;
		frame++;
		frame->address = address = caller;
		frame->sp = sp;
		frame->bp = bp;
		frame->mapped = true;
		frame->place = place;
		frame->place.file_off = file_off;
	}
	if (frame == first)
		return count;
	frame->site = NULL;
	restore_registers(walk, first, frame - 1, saves);
	state->regs[UNWIND_SP] = sp;
	state->regs[UNWIND_IP] = address + 1;
	state->known &= PRESERVED | 1U << UNWIND_SP | 1U << UNWIND_IP;
	walk->callee = frame - 1;
	return frame - frames + 1;
}
