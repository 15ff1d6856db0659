#include "debuginfo/jumps.h"

#include "base/u64map.h"
#include "x86/decode.h"

#define CALL_OPCODE 0xe8
#define CALL_SIZE 5
#define MAX_TARGETS 256

struct code {
	uint64_t vaddr, size;
	uint8_t *bytes;
};

struct scanned {
	bool is_complete;
	struct jump_list tail_calls;
};

struct jumps {
	struct units *units;
	uint8_t word;
	VEC(struct code) segments;
	struct u64map scanned; /* by the function's address */
};

/* Empty unless all of it is in one segment. */
static struct cursor code_at(const struct jumps *jumps, uint64_t vaddr, uint64_t size)
{
	vec_for_each(code, &jumps->segments) {
		uint64_t at = vaddr - code->vaddr;

		if (at < code->size && size <= code->size - at)
			return cursor__over(code->bytes + at, size);
	}
	return cursor__over(NULL, 0);
}

bool jumps__call(struct jumps *jumps, uint64_t vaddr, struct jump *call)
{
	struct cursor code = code_at(jumps, vaddr + 1 - CALL_SIZE, CALL_SIZE);
	struct call_site site;

	if (!units__call_site(jumps->units, vaddr, vaddr + 1, &site) || site.is_tail ||
	    !site.is_direct)
		return false;
	*call = (struct jump){ vaddr };
	if (cursor__u8(&code) == CALL_OPCODE)
		call->target_vaddr = vaddr + 1 + (int32_t)cursor__u32(&code);
	else
		call->target_name = site.external_name;
	return call->target_vaddr || call->target_name;
}

static bool add_tail_call(struct jump_list *list, struct jump jump)
{
	vec_for_each(known, list) {
		if (known->target_vaddr == jump.target_vaddr &&
		    known->target_name == jump.target_name)
			return known->has_twin = true;
	}
	vec_push(list, jump);
	return list->count <= MAX_TARGETS && (jump.target_vaddr || jump.target_name);
}

/* False if the instruction may leave the function for a place that is not known. */
static bool add_instruction(struct jumps *jumps, const struct function_code *function,
			    const struct x86_insn *insn, uint64_t end, struct jump_list *list)
{
	struct call_site site = { 0 };
	uint64_t target = end + insn->immediate;

	units__call_site(jumps->units, end - insn->size, end, &site);
	if (site.is_tail && !site.is_direct)
		return false;
	if (insn->flow == X86_JUMP || insn->flow == X86_BRANCH)
		return spans__has(&function->ranges, target) ||
		       add_tail_call(list, (struct jump){ end - 1, target });
	if (insn->flow != X86_JUMP_INDIRECT)
		return true;
	if (site.is_tail)
		return add_tail_call(list, (struct jump){ end - 1, 0, site.external_name });
	/* It is a switch. But clang does not list every tail call through a table in memory. */
	return !insn->in_memory;
}

static bool scan(struct jumps *jumps, const struct function_code *function, struct jump_list *list)
{
	uint64_t left = JUMPS_MAX_FUNCTION_SIZE;

	vec_for_each(range, &function->ranges) {
		struct cursor code = code_at(jumps, range->start, range->end - range->start);
		struct x86_insn insn;

		if (range->value == SPANS_NONE) /* between the parts */
			continue;
		if (!code.size || code.size > left)
			return false;
		left -= code.size;
		while (cursor__left(&code))
			if (!x86__decode(&code, jumps->word, &insn) ||
			    !add_instruction(jumps, function, &insn, range->start + code.at, list))
				return false;
	}
	return true;
}

const struct jump_list *jumps__tail_calls(struct jumps *jumps, uint64_t vaddr)
{
	struct scanned *scanned = u64map__get_pointer(&jumps->scanned, vaddr);

	if (!scanned) {
		struct function_code function = { 0 };

		scanned = xcalloc(1, sizeof(*scanned));
		u64map__set_pointer(&jumps->scanned, vaddr, scanned);
		scanned->is_complete = units__function_code(jumps->units, vaddr, &function) &&
				       function.entry_vaddr == vaddr && function.lists_tail_calls &&
				       scan(jumps, &function, &scanned->tail_calls);
		vec_free(&function.ranges);
	}
	return scanned->is_complete ? &scanned->tail_calls : NULL;
}

struct jumps *jumps__new(struct units *units, struct elf_file *binary, uint64_t *budget)
{
	AUTO(jumps__free) struct jumps *jumps = xcalloc(1, sizeof(*jumps));

	if (!elf_file__is_x86(binary))
		return NULL;
	jumps->units = units;
	jumps->word = binary->word;
	vec_for_each(segment, &binary->segments) {
		struct code code = { segment->p_vaddr, segment->p_filesz };

		if (!segment__is_code(segment))
			continue;
		if (code.size > *budget ||
		    !(code.bytes = elf_file__load(binary, segment->p_offset, code.size)))
			return NULL;
		*budget -= code.size;
		vec_push(&jumps->segments, code);
	}
	return MOVE(jumps);
}

void jumps__free(struct jumps *jumps)
{
	if (!jumps)
		return;
	u64map_for_each(entry, &jumps->scanned) {
		struct scanned *scanned = entry->pointer;

		vec_free(&scanned->tail_calls);
		free(scanned);
	}
	u64map__clear(&jumps->scanned);
	vec_for_each(code, &jumps->segments)
		free(code->bytes);
	vec_free(&jumps->segments);
	free(jumps);
}
