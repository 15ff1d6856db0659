#include "unwind/rules.h"

#include "base/hash.h"
#include "object/image_parts.h"
#include "unwind/inferred_row.h"
#include "x86/decode.h"

#define MAX_ENTRY_CODE 128
#define MAX_CLONE_GAP 32

static bool compact_saved(const struct cfi_value *value, int16_t *saved)
{
	if (value->how == CFI_SAME || value->how == CFI_UNDEFINED) {
		*saved = value->how == CFI_SAME ? 0 : RULE_LOST;
		return true;
	}
	if (value->how != CFI_AT_OFFSET || value->offset <= RULE_LOST || value->offset >= 0) {
		*saved = RULE_LOST;
		return false;
	}
	*saved = (int16_t)value->offset;
	return true;
}

static enum rule_kind compact(const struct cfi_row *row, struct frame_rule *rule)
{
	const struct cfi_value *ip = &row->regs[REG_NUM_IP];
	const uint8_t *regs = rule_saved_regs(rule->word);
	bool fits = true;

	if (ip->how == CFI_UNDEFINED)
		return RULE_OUTERMOST;
	if (row->is_signal_frame || row->cfa.how != CFI_REGISTER || row->cfa.reg >= REG_NUM_IP ||
	    row->cfa.offset != (int32_t)row->cfa.offset || ip->how != CFI_AT_OFFSET ||
	    ip->offset != -rule->word || row->regs[REG_NUM_SP].how != CFI_SAME)
		return RULE_COMPLEX;
	rule->cfa_reg = row->cfa.reg;
	rule->cfa_offset = (int32_t)row->cfa.offset;
	for (size_t i = 0; i < RULE_SAVED_COUNT; i++)
		fits &= compact_saved(&row->regs[regs[i]], &rule->saved[i]);
	/* Bare code has no row to fall back on: a register that does not fit is lost. */
	return fits || (rule->flags & RULE_BARE) ? RULE_SIMPLE : RULE_COMPLEX;
}

struct frame_rule rules__from_inferred(const struct cfi_row *row, uint8_t word)
{
	struct frame_rule rule = { .flags = RULE_BARE, .word = word };

	rule.kind = compact(row, &rule);
	return rule;
}

struct bare_source {
	struct code_source source;
	const struct image *image;
};

static struct cursor bare_code_at(struct code_source *source, uint64_t vaddr)
{
	return bare_code__at(&container_of(source, struct bare_source, source)->image->bare_code,
			     vaddr);
}

/* A jump into code that has rules is a tail call if they describe a function's entry. */
static bool is_function_entry(struct code_source *source, uint64_t vaddr)
{
	const struct eh_frame *eh =
		&container_of(source, struct bare_source, source)->image->eh_frame;
	const struct fde_range *range = eh_frame__find(eh, vaddr);
	struct cfi_row row;

	if (!range || !cfi__row(eh, range, vaddr, &row) ||
	    row.regs[REG_NUM_IP].how != CFI_AT_OFFSET)
		return false;
	if (row.cfa.how == CFI_IS_EXPRESSION) /* a PLT, whose stubs are 16 bytes apart */
		return vaddr % 16 == 0 && range->start % 16 == 0;
	return row.cfa.reg == REG_NUM_SP && row.cfa.offset == eh->word;
}

/* musl's has no FDE, and makes a call only in the child. */
static bool is_in_clone(const struct image *image, uint64_t file_off)
{
	struct image_symbol symbol;

	return image__find_symbol(image, file_off, &symbol) && !strcmp(symbol.name, "__clone");
}

/* glibc ends clone's FDE before the system call, and starts the child's a few bytes later. */
static bool is_after_clone(const struct image *image, uint64_t vaddr)
{
	const struct fde_range *next = eh_frame__next(&image->eh_frame, vaddr);
	struct cursor gap = bare_code__at(&image->bare_code, vaddr);
	const char *syscall = image->eh_frame.word == 8 ? "\x0f\x05" : "\xcd\x80";
	struct cfi_row row;

	return next && gap.size <= MAX_CLONE_GAP && next->start == vaddr + cursor__left(&gap) &&
	       gap.at >= 2 && memmem(gap.bytes, gap.at, syscall, 2) &&
	       cfi__row(&image->eh_frame, next, next->start, &row) &&
	       row.regs[REG_NUM_IP].how == CFI_UNDEFINED;
}

/* The trampolines of musl, Go and static 32-bit glibc. `vaddr` is the next instruction. */
static bool find_sigcontext(const struct image *image, uint64_t vaddr, int32_t *sp_offset)
{
	static const struct {
		uint8_t word, size, into, sp_offset;
		char code[10];
	} places[] = {
		{ 8, 9, 0, 40, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" },
		{ 8, 9, 7, 40, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" },
		{ 4, 7, 0, 160, "\xb8\xad\0\0\0\xcd\x80" },
		{ 4, 7, 5, 160, "\xb8\xad\0\0\0\xcd\x80" },
		{ 4, 8, 0, 4, "\x58\xb8\x77\0\0\0\xcd\x80" },
		{ 4, 8, 1, 0, "\x58\xb8\x77\0\0\0\xcd\x80" },
		{ 4, 8, 6, 0, "\x58\xb8\x77\0\0\0\xcd\x80" },
	};
	struct cursor c = bare_code__at(&image->bare_code, vaddr);

	for (size_t i = 0; c.size && i < ARRAY_SIZE(places); i++) {
		size_t start = c.at - places[i].into;

		if (places[i].word == image->eh_frame.word && start <= c.at &&
		    c.size - start >= places[i].size &&
		    !memcmp(c.bytes + start, places[i].code, places[i].size)) {
			*sp_offset = places[i].sp_offset;
			return true;
		}
	}
	return false;
}

/* A fiber's first return address is made up. Padding is not kept, and leads up to an FDE. */
static bool follows_no_call(const struct image *image, struct cursor code, uint64_t vaddr)
{
	return code.size ? !x86__ends_with_call(code.bytes, code.at + 1, image->eh_frame.word)
			 : eh_frame__find(&image->eh_frame, vaddr + 1) != NULL;
}

static bool is_at_entry(const struct image *image, uint64_t vaddr)
{
	const struct fde_range *next = eh_frame__next(&image->eh_frame, image->entry_vaddr);

	return image->entry_vaddr && vaddr - image->entry_vaddr < MAX_ENTRY_CODE &&
	       (!next || next->start > vaddr);
}

/* A function's cold part has a symbol, but is entered with its frame made; _start has no caller. */
static bool row_from_symbol(struct bare_source *bare, uint64_t file_off, uint64_t vaddr,
			    bool in_call, struct cfi_row *row)
{
	const struct image *image = bare->image;
	struct image_symbol symbol;

	return image__find_symbol(image, file_off, &symbol) &&
	       !memmem(symbol.name, strnlen(symbol.name, SYMTAB_MAX_NAME), ".cold", 5) &&
	       vaddr - (file_off - symbol.start_off) != image->entry_vaddr &&
	       infer_row_from_entry(&bare->source, vaddr - (file_off - symbol.start_off),
				    vaddr + in_call, row);
}

/* Code that is about to change stacks leads on to another caller than the one that it has. */
static bool infer_bare_row(struct bare_source *bare, const struct rule_query *query,
			   struct cfi_row *row)
{
	bool in_call = query->in_call;
	bool has_row = infer_row(&bare->source, query->vaddr + in_call, in_call, row);
	struct cfi_row from_symbol;

	if (has_row && (row->cfa.reg == REG_NUM_SP || row->cfa.reg == REG_NUM_BP))
		return true;
	if (!row_from_symbol(bare, query->file_off, query->vaddr, in_call, &from_symbol))
		return has_row;
	*row = from_symbol;
	return true;
}

/*
 * A return address is looked up less one, so a signal trampoline's FDE should start a byte early.
 * In some kernels' 32-bit vDSO it does not: `vaddr` then moves up to it.
 */
static const struct fde_range *find_range(const struct eh_frame *eh, uint64_t *vaddr)
{
	const struct fde_range *range = eh_frame__find(eh, *vaddr);
	struct fde fde;

	if (range)
		return range;
	range = eh_frame__find(eh, *vaddr + 1);
	if (!range || !eh_frame__parse(eh, range, &fde) || !fde.cie.is_signal_frame)
		return NULL;
	++*vaddr;
	return range;
}

static bool ask_helpers(const struct unwind_helpers *helpers, const struct rule_query *query,
			bool is_bare, struct frame_rule *rule)
{
	for (size_t i = 0; helpers && i < helpers->count; i++) {
		const struct unwind_helper *helper = helpers->items[i];
		typeof(helper->rule) ask = is_bare ? helper->bare_rule : helper->rule;

		if (ask && ask(query, rule)) {
			rule->helper = i;
			return true;
		}
	}
	return false;
}

struct frame_rule rules__derive(const struct unwind_helpers *helpers, const struct image *image,
				uint64_t file_off, bool in_call)
{
	const struct eh_frame *eh = &image->eh_frame;
	struct frame_rule rule = { .word = eh->word };
	struct cfi_row row;
	uint64_t vaddr;

	if (!rule.word || !image__vaddr(image, file_off, &vaddr))
		return rule;
	const struct rule_query query = { image, file_off, vaddr, in_call };

	if (in_call && fiber_entries__has(&image->fiber_entries, vaddr + 1)) {
		rule.kind = RULE_OUTERMOST;
		rule.flags = RULE_FIBER_ENTRY;
		return rule;
	}
	if (ask_helpers(helpers, &query, false, &rule))
		return rule;
	if (find_sigcontext(image, vaddr + in_call, &rule.cfa_offset)) {
		rule.kind = RULE_SIGRETURN;
		return rule;
	}
	const struct fde_range *range = find_range(eh, &vaddr);

	if (range) {
		row.program_size = 0;
		rule.kind =
			cfi__row(eh, range, vaddr, &row) ? compact(&row, &rule) : RULE_MALFORMED;
		rule.cost = row.program_size;
		return rule;
	}
	struct cursor code = bare_code__at(&image->bare_code, vaddr);
	struct bare_source bare = { { bare_code_at, is_function_entry, rule.word }, image };

	rule.cost = RULE_INFERENCE_COST;
	rule.flags = RULE_BARE | (is_at_entry(image, vaddr) ? RULE_AT_ENTRY : 0) |
		     (is_after_clone(image, vaddr) ? RULE_AFTER_CLONE : 0);
	if (ask_helpers(helpers, &query, true, &rule))
		return rule;
	if (in_call && is_in_clone(image, file_off))
		rule.kind = RULE_OUTERMOST;
	else if (in_call && follows_no_call(image, code, vaddr))
		rule.kind = RULE_UNKNOWABLE;
	else if (infer_bare_row(&bare, &query, &row))
		rule.kind = compact(&row, &rule);
	return rule;
}

struct cached_rule *rule_cache__slot(struct rule_cache *cache, uint64_t serial, uint64_t offset,
				     bool in_call)
{
	uint64_t key = rule_cache__key(offset, in_call);
	struct cached_rule *slot =
		&cache->slots[hash_u64(key ^ serial << 40) % ARRAY_SIZE(cache->slots)];

	slot->rule.cost = 0;
	if (slot->key != key || slot->serial != serial)
		slot->key = 0;
	return slot;
}

struct frame_rule rules__find(struct rule_cache *cache, uint64_t serial,
			      const struct unwind_helpers *helpers, const struct image *image,
			      uint64_t file_off, bool in_call)
{
	struct cached_rule *slot = rule_cache__slot(cache, serial, file_off, in_call);

	if (!slot->key)
		*slot = (struct cached_rule){ serial, rule_cache__key(file_off, in_call),
					      rules__derive(helpers, image, file_off, in_call) };
	return slot->rule;
}

bool rules__cfi_row(const struct image *image, uint64_t file_off, struct cfi_row *row)
{
	uint64_t vaddr;

	if (!image__vaddr(image, file_off, &vaddr))
		return false;
	const struct fde_range *range = find_range(&image->eh_frame, &vaddr);

	return range && cfi__row(&image->eh_frame, range, vaddr, row);
}
