#include "base/hash.h"
#include "object/image_parts.h"
#include "object/lookahead.h"
#include "object/outlook.h"

#define MIN_CACHED 64
#define MAX_CACHED 16384
#define MAX_ENTRY_CODE 128
#define MAX_CLONE_GAP 32
#define MIN_V8_BUILTINS (256 * KIB)
#define V8_ROUTES 16
#define LOOKAHEAD_COST (8 * KIB)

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

/* Entries without an FDE, in musl and in Go before 1.18. A clone calls only in the child. */
static bool is_named_entry(struct image *image, uint64_t file_off, bool in_call)
{
	static const char *const entries[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
					       "runtime.clone", "__clone" };
	const size_t entries_everywhere = 3;
	struct image_symbol symbol;

	if (!image__find_symbol(image, file_off, &symbol))
		return false;
	for (size_t i = 0; i < (in_call ? ARRAY_SIZE(entries) : entries_everywhere); i++) {
		size_t length = strlen(entries[i]);

		if (!strncmp(symbol.name, entries[i], length) &&
		    (!symbol.name[length] || !strcmp(symbol.name + length, ".abi0")))
			return true;
	}
	return false;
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

static bool is_at_entry(const struct image *image, uint64_t vaddr)
{
	const struct fde_range *next = eh_frame__next(&image->eh_frame, image->entry_vaddr);

	return image->entry_vaddr && vaddr - image->entry_vaddr < MAX_ENTRY_CODE &&
	       (!next || next->start > vaddr);
}

/* A function's cold part has a symbol, but is entered with its frame made; _start has no caller. */
static bool row_from_symbol(struct image *image, uint64_t file_off, uint64_t vaddr, bool in_call,
			    struct cfi_row *row)
{
	struct image_symbol symbol;

	return image__find_symbol(image, file_off, &symbol) &&
	       !memmem(symbol.name, strnlen(symbol.name, SYMTAB_MAX_NAME), ".cold", 5) &&
	       vaddr - (file_off - symbol.start_off) != image->entry_vaddr &&
	       lookahead__row_from_entry(&image->bare_code, &image->eh_frame,
					 vaddr - (file_off - symbol.start_off), vaddr + in_call,
					 row);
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

/*
 * V8's built-in functions lie together, without FDEs. They are its own compiler's work, and their
 * callees pop arguments, so only the frame pointer can be followed through them.
 */
static struct frame_rule v8_rule(struct cursor code, bool in_call, uint8_t word)
{
	struct frame_rule framed = frame_rule__plain(REG_NUM_BP, 2 * word, true, word);
	struct frame_rule rule = { .word = word };

	if (in_call)
		return framed;
	for (uint32_t route = 0; route < V8_ROUTES && !rule.kind; route++) {
		struct outlook outlook = outlook__to_frame_change(code, word, route);

		rule = outlook__frame_change(&outlook);
		if (!rule.kind && outlook.last.flow == X86_CALL)
			rule = framed;
		else if (!rule.kind &&
			 (outlook.last.flow == X86_RETURN || outlook__may_be_tail_call(&outlook)))
			rule = outlook__exit(&outlook);
	}
	rule.cost = LOOKAHEAD_COST;
	rule.flags = rule.kind ? 0 : RULE_BARE | RULE_EXAMINED;
	return rule;
}

static struct frame_rule derive(struct image *image, uint64_t file_off, bool in_call)
{
	const struct eh_frame *eh = &image->eh_frame;
	struct frame_rule rule = { .word = eh->word };
	struct cfi_row row;
	uint64_t vaddr;

	if (!rule.word || !image__vaddr(image, file_off, &vaddr))
		return rule;
	if (go_table__rule(&image->go_table, vaddr, in_call, &rule))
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

	if (image->symtab.landmarks[LANDMARK_V8] && code.size >= MIN_V8_BUILTINS)
		return v8_rule(code, in_call, rule.word);
	rule.cost = LOOKAHEAD_COST;
	rule.flags = RULE_BARE | (is_at_entry(image, vaddr) ? RULE_AT_ENTRY : 0) |
		     (is_after_clone(image, vaddr) ? RULE_AFTER_CLONE : 0) |
		     (code.size ? RULE_EXAMINED : 0);
	if (is_named_entry(image, file_off, in_call))
		rule.kind = RULE_OUTERMOST;
	else if (lookahead__row(&image->bare_code, eh, vaddr + in_call, in_call, &row) ||
		 row_from_symbol(image, file_off, vaddr, in_call, &row))
		rule.kind = compact(&row, &rule);
	return rule;
}

/* The cache starts small and starts afresh, four times as large, when misses show the need. */
static void grow_cache(struct image *image)
{
	free(image->rules);
	image->rule_capacity = max_u64(MIN_CACHED, image->rule_capacity * 4);
	image->rules = xcalloc(image->rule_capacity, sizeof(*image->rules));
	image->rule_misses = 0;
}

const struct frame_rule *image__frame_rule(struct image *image, uint64_t file_off, bool in_call)
{
	uint64_t key = file_off << 2 | (uint64_t)in_call << 1 | 1;

	if (image->rule_misses >= image->rule_capacity && image->rule_capacity < MAX_CACHED)
		grow_cache(image);
	struct cached_rule *slot = &image->rules[hash_u64(key) & (image->rule_capacity - 1)];

	slot->rule.cost = 0;
	if (slot->key != key) {
		slot->key = key;
		slot->rule = derive(image, file_off, in_call);
		image->rule_misses++;
	}
	return &slot->rule;
}

bool image__cfi_row(const struct image *image, uint64_t file_off, struct cfi_row *row)
{
	uint64_t vaddr;

	if (!image__vaddr(image, file_off, &vaddr))
		return false;
	const struct fde_range *range = find_range(&image->eh_frame, &vaddr);

	return range && cfi__row(&image->eh_frame, range, vaddr, row);
}
