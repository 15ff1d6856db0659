#include "object/eh_frame.h"

#include <dwarf.h>
#include <errno.h>

#include "object/packed.h"

/* `vaddr` is the address of the field itself. An encoding that is not understood is an overrun. */
static uint64_t read_pointer(struct cursor *c, uint8_t encoding, uint8_t word, uint64_t vaddr)
{
	uint64_t value = 0;

	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		value = cursor__uint(c, word);
		break;
	case DW_EH_PE_uleb128:
		value = cursor__uleb(c);
		break;
	case DW_EH_PE_sleb128:
		value = cursor__sleb(c);
		break;
	case DW_EH_PE_udata2:
		value = cursor__u16(c);
		break;
	case DW_EH_PE_sdata2:
		value = (int16_t)cursor__u16(c);
		break;
	case DW_EH_PE_udata4:
		value = cursor__u32(c);
		break;
	case DW_EH_PE_sdata4:
		value = (int32_t)cursor__u32(c);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value = cursor__u64(c);
		break;
	default:
		c->overrun = true;
	}
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		value += vaddr;
	else if (encoding & 0xf0)
		c->overrun = true;
	return word == 4 ? (uint32_t)value : value;
}

/* The entry at `at`, less its length field. */
static struct cursor entry_body(const struct eh_frame *eh, size_t at)
{
	struct cursor c = cursor__over(eh->bytes, eh->size);

	cursor__seek(&c, at);
	if (eh->pages)
		compressed_pages__restore(eh->pages, c.bytes + c.at, sizeof(uint32_t));
	struct cursor body = cursor__slice(&c, cursor__u32(&c));

	compressed_pages__restore(eh->pages, body.bytes, body.size);
	return body;
}

static bool parse_augmentation(struct cursor *c, const char *letters, uint8_t word, struct cie *cie)
{
	struct cursor data = cursor__slice(c, cursor__uleb(c));

	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->encoding = cursor__u8(&data);
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else if (*letters == 'L')
			cursor__u8(&data);
		else if (*letters == 'P')
			read_pointer(&data, cursor__u8(&data) & 0x0f, word, 0);
		else
			return false;
	}
	return !data.overrun;
}

static bool is_in_debug_frame(const struct eh_frame *eh, size_t at)
{
	return at >= eh->size - eh->debug_size;
}

/* Where the CIE of the entry at `at` is, or SIZE_MAX if the entry is no FDE. */
static size_t cie_place(const struct eh_frame *eh, size_t at, uint32_t pointer)
{
	if (is_in_debug_frame(eh, at))
		return pointer < eh->debug_size ? eh->size - eh->debug_size + pointer : SIZE_MAX;
	return pointer && pointer <= at + 4 ? at + 4 - pointer : SIZE_MAX;
}

static bool parse_cie(const struct eh_frame *eh, size_t at, struct cie *cie)
{
	struct cursor c = entry_body(eh, at);
	char letters[8];
	size_t length = 0;

	if (c.size > EH_FRAME_MAX_ENTRY ||
	    cursor__u32(&c) != (is_in_debug_frame(eh, at) ? DW_CIE_ID_32 : 0))
		return false;
	uint8_t version = cursor__u8(&c);

	while ((letters[length] = (char)cursor__u8(&c))) {
		if (++length == sizeof(letters))
			return false;
	}
	if (version == 4 && cursor__u16(&c) != eh->word) /* the sizes of addresses and segments */
		return false;
	*cie = (struct cie){ .has_augmentation = letters[0] == 'z' };
	cie->code_align = cursor__uleb(&c);
	cie->data_align = cursor__sleb(&c);
	cie->return_column = version == 1 ? cursor__u8(&c) : cursor__uleb(&c);
	if (cie->has_augmentation ? !parse_augmentation(&c, letters + 1, eh->word, cie) : length)
		return false;
	cie->program = cursor__slice(&c, cursor__left(&c));
	return !c.overrun && (version == 1 || version == 3 || version == 4);
}

/* `cie_at` says which CIE `fde->cie` holds already: neighbours mostly share one. */
static bool parse_fde(const struct eh_frame *eh, size_t at, struct fde *fde, size_t *cie_at)
{
	struct cursor c = entry_body(eh, at);
	size_t wanted_at = cie_place(eh, at, cursor__u32(&c));

	if (c.size > EH_FRAME_MAX_ENTRY || wanted_at == SIZE_MAX)
		return false;
	if (*cie_at != wanted_at) {
		*cie_at = SIZE_MAX;
		if (!parse_cie(eh, wanted_at, &fde->cie))
			return false;
		*cie_at = wanted_at;
	}
	fde->start = read_pointer(&c, fde->cie.encoding, eh->word, eh->vaddr + at + 8);
	fde->size = read_pointer(&c, fde->cie.encoding & 0x0f, eh->word, 0);
	if (fde->cie.has_augmentation)
		cursor__take(&c, cursor__uleb(&c));
	fde->program = cursor__slice(&c, cursor__left(&c));
	return !c.overrun && fde->size <= UINT32_MAX && fde->start + fde->size > fde->start;
}

bool eh_frame__parse(const struct eh_frame *eh, const struct fde_range *range, struct fde *fde)
{
	size_t cie_at = SIZE_MAX;

	return parse_fde(eh, range->entry_at, fde, &cie_at);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct fde_range *a = left, *b = right;

	return compare_u64(a->start, b->start) ?: compare_u64(a->entry_at, b->entry_at);
}

/* The table in .eh_frame_hdr may be absent and gives no sizes, so the entries are walked. */
static void build_index(struct eh_frame *eh, struct elf_file *elf, bool size_is_exact)
{
	size_t at = 0, cie_at = SIZE_MAX;
	struct fde fde = { 0 };

	for (;;) {
		struct cursor body = entry_body(eh, at);

		if (body.overrun || (!body.size && !size_is_exact))
			break;
		if (parse_fde(eh, at, &fde, &cie_at))
			vec_push(&eh->ranges, (struct fde_range){ fde.start, fde.size, at });
		if (eh->ranges.count > EH_FRAME_MAX_FDES) {
			elf->error = -EFBIG;
			return;
		}
		at += 4 + body.size;
	}
	eh->size = at;
	eh->bytes = xreallocarray(eh->bytes, at + 1, 1);
	vec_sort(&eh->ranges, compare_ranges);
}

/* The address of the last FDE that the header's table lists, or 0 without the usual table. */
static uint64_t last_listed(struct cursor *c, const uint8_t *header, uint64_t header_vaddr)
{
	uint64_t last = 0;

	if (header[2] != DW_EH_PE_udata4 || header[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return 0;
	for (uint32_t count = cursor__u32(c); count && cursor__left(c) >= 8; count--) {
		cursor__u32(c);
		last = max_u64(last, header_vaddr + (int32_t)cursor__u32(c));
	}
	return last;
}

/* Without section headers, PT_GNU_EH_FRAME gives the start, and only a bound for the size. */
static uint64_t locate_by_segment(struct eh_frame *eh, struct elf_file *elf, uint64_t *file_off)
{
	const Elf64_Phdr *segment = elf_file__segment(elf, PT_GNU_EH_FRAME);

	if (!segment || segment->p_filesz < 8)
		return 0;
	AUTO(free) uint8_t *header = elf_file__load(elf, segment->p_offset, segment->p_filesz);
	struct cursor c = cursor__over(header, segment->p_filesz);

	if (!header || header[0] != 1)
		return 0;
	cursor__seek(&c, 4);
	eh->vaddr = read_pointer(&c, header[1], elf->word, segment->p_vaddr + 4);
	if (c.overrun)
		return 0;
	uint64_t size = elf_file__locate(elf, eh->vaddr, file_off);
	uint64_t last = last_listed(&c, header, segment->p_vaddr);

	return last > eh->vaddr ? min_u64(size, last - eh->vaddr + EH_FRAME_MAX_ENTRY) : size;
}

void eh_frame__load(struct eh_frame *eh, struct elf_file *elf)
{
	const Elf64_Shdr *section = elf_file__section(elf, ".eh_frame");
	uint64_t file_off = 0, size;

	eh->word = elf->word;
	if (section) {
		eh->vaddr = section->sh_addr;
		file_off = section->sh_offset;
		size = section->sh_size;
	} else {
		size = locate_by_segment(eh, elf, &file_off);
	}
	eh->bytes = size ? elf_file__load(elf, file_off, size) : NULL;
	if (!eh->bytes)
		return;
	eh->size = size;
	build_index(eh, elf, section);
}

/* The FDE of a function that the linker dropped stays behind, with an address of zero. */
static bool is_new_code(const struct eh_frame *eh, const struct fde *fde)
{
	const struct fde_range *next = eh_frame__next(eh, fde->start);

	return fde->start && !eh_frame__find(eh, fde->start) &&
	       (!next || next->start >= fde->start + fde->size);
}

void eh_frame__add_debug_frame(struct eh_frame *eh, struct elf_file *elf)
{
	const Elf64_Shdr *section = elf_file__section(elf, ".debug_frame");
	size_t size = 0, at = eh->size, cie_at = SIZE_MAX;
	AUTO(free) void *bytes = section ? packed__load(elf, section, &size) : NULL;
	VEC(struct fde_range) added = { 0 };
	struct fde fde = { 0 };

	if (!bytes)
		return;
	eh->bytes = xreallocarray(eh->bytes, at + size + 1, 1);
	memcpy(eh->bytes + at, bytes, size);
	eh->size += size;
	eh->debug_size = size;
	for (struct cursor body; !(body = entry_body(eh, at)).overrun; at += 4 + body.size) {
		if (eh->ranges.count + added.count < EH_FRAME_MAX_FDES &&
		    parse_fde(eh, at, &fde, &cie_at) && is_new_code(eh, &fde))
			vec_push(&added, (struct fde_range){ fde.start, fde.size, at });
	}
	vec_for_each(range, &added)
		vec_push(&eh->ranges, *range);
	vec_free(&added);
	vec_sort(&eh->ranges, compare_ranges);
}

void eh_frame__clear(struct eh_frame *eh)
{
	compressed_pages__free(eh->pages);
	free(eh->bytes);
	vec_free(&eh->ranges);
	*eh = (struct eh_frame){ 0 };
}

static size_t count_up_to(const struct eh_frame *eh, uint64_t vaddr)
{
	return vec_count_up_to(&eh->ranges, start, vaddr);
}

const struct fde_range *eh_frame__find(const struct eh_frame *eh, uint64_t vaddr)
{
	size_t count = count_up_to(eh, vaddr);
	const struct fde_range *range = count ? &eh->ranges.items[count - 1] : NULL;

	return range && vaddr - range->start < range->size ? range : NULL;
}

const struct fde_range *eh_frame__next(const struct eh_frame *eh, uint64_t vaddr)
{
	size_t count = count_up_to(eh, vaddr);

	return count < eh->ranges.count ? &eh->ranges.items[count] : NULL;
}
