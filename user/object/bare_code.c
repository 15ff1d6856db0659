#include "object/bare_code.h"

#include "x86/decode.h"

#define WINDOW_SIZE (16 * KIB)
#define MAX_PADDING 64
/* In a larger section, a gap that has the size and place of padding is not read to make sure. */
#define MAX_THOROUGH (4 * MIB)
#define MAX_GAPS_READ 100000
#define MAX_EXTENT (64 * KIB)

struct loader {
	struct bare_code *code;
	struct elf_file *elf;
	struct vaddr_range described;
	size_t gaps_read;
	uint64_t window_off, window_size;
	uint8_t window[WINDOW_SIZE];
};

static bool is_padding(const uint8_t *bytes, size_t size, uint8_t word)
{
	struct cursor c = cursor__over(bytes, size);
	struct x86_insn insn;

	while (cursor__left(&c)) {
		if (!bytes[c.at])
			cursor__u8(&c);
		else if (!x86__decode(&c, word, &insn) || !x86__is_padding(&insn))
			return false;
	}
	return true;
}

/* Short gaps come close together, so one read serves many. */
static bool read_gap(struct loader *l, uint64_t file_off, uint8_t *bytes, uint64_t size)
{
	if (size > MAX_PADDING)
		return elf_file__read(l->elf, file_off, bytes, size);
	if (file_off < l->window_off || file_off + size > l->window_off + l->window_size) {
		l->window_off = file_off;
		l->window_size = min_u64(WINDOW_SIZE, l->elf->size - file_off);
		if (!elf_file__read(l->elf, file_off, l->window, l->window_size))
			return false;
	}
	memcpy(bytes, l->window + (file_off - l->window_off), size);
	return true;
}

static void keep_gap(struct loader *l, uint64_t start, uint64_t size)
{
	struct bare_code *code = l->code;
	uint64_t file_off;

	/* Bare code is an extra: it never takes a file past the limit on reading. */
	if (size > BARE_CODE_MAX_RUN || code->bytes.count + size > BARE_CODE_MAX ||
	    l->elf->budget < ELF_MAX_READ / 8 || l->elf->error || ++l->gaps_read > MAX_GAPS_READ ||
	    elf_file__locate(l->elf, start, &file_off) < size)
		return;
	vec_reserve(&code->bytes, code->bytes.count + size);
	uint8_t *bytes = code->bytes.items + code->bytes.count;

	if (!read_gap(l, file_off, bytes, size) ||
	    (size <= MAX_PADDING && is_padding(bytes, size, code->word)))
		return;
	vec_push(&code->runs, (struct bare_run){ start, size, code->bytes.count });
	code->bytes.count += size;
}

static void keep_gaps(struct loader *l, const struct eh_frame *eh, uint64_t at, uint64_t end)
{
	const struct fde_range *range = eh_frame__find(eh, at) ?: eh_frame__next(eh, at);
	bool thorough = end - at <= MAX_THOROUGH;

	while (at < end) {
		uint64_t gap_end = range ? min_u64(range->start, end) : end;
		uint64_t alignment = min_u64(gap_end & -gap_end, 16);

		if (gap_end > at && (thorough || gap_end == end || gap_end - at >= alignment))
			keep_gap(l, at, gap_end - at);
		if (gap_end == end)
			break;
		at = max_u64(at, range->start + range->size);
		if (++range == eh->ranges.items + eh->ranges.count)
			range = NULL;
	}
}

/* Linkers list code in order of address. What is out of order is left out: no byte counts twice. */
static void keep_region(struct loader *l, const struct eh_frame *eh, uint64_t start, uint64_t size,
			uint64_t *done)
{
	if (start < *done || start + size < start)
		return;
	*done = start + size;
	if (start < l->described.start)
		keep_gaps(l, eh, start, min_u64(*done, l->described.start));
	if (*done > l->described.end && l->described.end >= l->described.start)
		keep_gaps(l, eh, max_u64(start, l->described.end), *done);
}

void bare_code__load(struct bare_code *code, struct elf_file *elf, const struct eh_frame *eh,
		     struct vaddr_range described)
{
	struct loader l = { .code = code, .elf = elf, .described = described };
	uint64_t done = 0;

	code->word = elf->word;
	vec_for_each(section, &elf->sections) {
		if (section->sh_flags & SHF_EXECINSTR)
			keep_region(&l, eh, section->sh_addr, section->sh_size, &done);
	}
	if (done)
		return;
	vec_for_each(segment, &elf->segments) {
		if (segment__is_code(segment))
			keep_region(&l, eh, segment->p_vaddr, segment->p_filesz, &done);
	}
}

void bare_code__clear(struct bare_code *code)
{
	vec_free(&code->runs);
	vec_free(&code->bytes);
}

static int compare_to_run(const void *key, const void *item)
{
	const struct bare_run *run = item;
	uint64_t vaddr = *(const uint64_t *)key;

	return vaddr < run->start ? -1 : vaddr - run->start >= run->size;
}

struct cursor bare_code__at(const struct bare_code *code, uint64_t vaddr)
{
	const struct bare_run *run = NULL;

	if (code->runs.count)
		run = bsearch(&vaddr, code->runs.items, code->runs.count, sizeof(*run),
			      compare_to_run);
	if (!run)
		return cursor__over(NULL, 0);
	struct cursor c = cursor__over(code->bytes.items + run->bytes_at, run->size);

	cursor__seek(&c, vaddr - run->start);
	return c;
}

uint64_t bare_code__extent(const struct bare_code *code, uint64_t vaddr, uint64_t limit)
{
	struct cursor c = bare_code__at(code, vaddr);
	uint64_t size = 0, furthest = 0;
	struct x86_insn insn;

	limit = min_u64(limit, MAX_EXTENT);
	while (size < limit && x86__decode(&c, code->word, &insn)) {
		size += insn.size;
		if ((insn.flow == X86_BRANCH || insn.flow == X86_JUMP) &&
		    size + insn.immediate < limit)
			furthest = max_u64(furthest, size + insn.immediate);
		if (insn.flow >= X86_JUMP && furthest < size)
			break;
	}
	return min_u64(size, limit);
}
