/* V8's tables that lead from code to a position in a script, and from there to a line. */
#include "runtime/v8/v8.h"

#define MAX_SOURCE_SIZE (64 * MIB)
#define MAX_LINES (1U << 20)
#define READ_SIZE (256 * KIB)
#define INLINED_CALL_SIZE 16
#define LAST_PREFIX 1 /* of the bytecodes that widen the next one's operands */

/* A position has a flag, an offset in the script and a number for its inlined call, each plus one.
 */
static struct described_step unpack(uint32_t at, uint64_t position)
{
	return (struct described_step){ at, position & 1 ? 0 : position >> 1 & 0x3fffffff,
					position >> 31 & 0xffff };
}

static int64_t take_signed(struct cursor *c)
{
	uint64_t folded = cursor__uleb(c);

	return (int64_t)(folded >> 1 ^ -(folded & 1));
}

/* Offsets count from one before the code. Past the end of a table that was cut, none is known. */
static void decode_positions(struct description *code)
{
	struct cursor c = described_table__cursor(&code->lines);
	uint64_t position = 0;
	uint32_t at = 0;

	while (cursor__left(&c)) {
		int64_t step =
			code->lines.value & 1 ? (int64_t)(cursor__uleb(&c) >> 2) : take_signed(&c);

		at += step < 0 ? ~step : step;
		position += take_signed(&c);
		if (!c.overrun)
			vec_push(&code->steps, unpack(at, position));
	}
	if (c.size < code->lines.value >> 1)
		vec_push(&code->steps, (struct described_step){ at });
}

static struct described_step step_at(const struct description *description, uint32_t at)
{
	size_t count = vec_count_up_to(&description->steps, at, at);

	return count ? description->steps.items[count - 1] : (struct described_step){ 0 };
}

struct described_step v8_code__position(struct description *code, struct described *described,
					uint32_t offset)
{
	if (!code->is_decoded) {
		decode_positions(code);
		described__note_decoded(described, code);
	}
	return step_at(code, offset + 1);
}

size_t v8_code__leave_inlined(const struct description *code, struct described_step *place)
{
	struct cursor calls = described_table__cursor(&code->index);

	cursor__seek(&calls, (place->within - 1ULL) * INLINED_CALL_SIZE);
	*place = unpack(0, cursor__u64(&calls));
	uint32_t function = cursor__u32(&calls) + 1;

	return calls.overrun ? SIZE_MAX : function;
}

/* The table has the size of the prologue, and then of each bytecode's instructions. */
static void decode_baseline(struct description *code, struct cursor sizes)
{
	struct cursor lengths = described_table__cursor(&code->lines);
	struct cursor bytecodes = described_table__cursor(&code->index);
	uint32_t at = cursor__uleb(&lengths);

	while (cursor__left(&lengths) && cursor__left(&bytecodes)) {
		size_t offset = bytecodes.at, bytecode = cursor__u8(&bytecodes);

		if (bytecode <= LAST_PREFIX)
			bytecode = (bytecode + 1) * code->index.value + cursor__u8(&bytecodes);
		cursor__seek(&sizes, bytecode);
		size_t size = cursor__u8(&sizes);

		if (!size)
			break;
		cursor__take(&bytecodes, size - 1);
		vec_push(&code->steps, (struct described_step){ at, offset + 1 });
		at += cursor__uleb(&lengths);
	}
	vec_push(&code->steps, (struct described_step){ at });
}

bool v8_baseline__bytecode(struct description *code, struct described *described,
			   struct cursor sizes, uint32_t offset, uint32_t *bytecode)
{
	if (!code->is_decoded && sizes.size) {
		decode_baseline(code, sizes);
		described__note_decoded(described, code);
	}
	*bytecode = step_at(code, offset).to - 1;
	return *bytecode != UINT32_MAX;
}

/* `from` counts characters. CR, LF, the two together, and two Unicode separators end a line. */
static void add_lines(struct description *script, struct cursor text, uint32_t from,
		      uint32_t *previous)
{
	for (uint32_t at = from + 1; cursor__left(&text) && script->steps.count < MAX_LINES; at++) {
		uint32_t character =
			script->lines.value == 1 ? cursor__u8(&text) : cursor__u16(&text);

		if (character == '\n' && *previous == '\r')
			script->steps.items[script->steps.count - 1].at = at;
		else if (character == '\n' || character == '\r' || (character | 1) == 0x2029)
			vec_push(&script->steps, (struct described_step){ at });
		*previous = character;
	}
}

/* Memory is reused from the low end, so if the first bytes are as they were, so is the rest. */
static bool add_later_lines(struct description *script, struct splice *splice, struct cursor head,
			    uint32_t *previous)
{
	uint64_t address = description__value(script, 0), size = description__value(script, 1);
	struct cursor read;

	if (!splice->jit || !splice->sample->space || size > MAX_SOURCE_SIZE || !head.size)
		return false;
	for (uint64_t at = head.size; at < size; at += READ_SIZE) {
		read = jit__read(splice->jit, splice->sample, address + at,
				 min_u64(size - at, READ_SIZE));
		if (!read.size)
			return false;
		add_lines(script, read, script->lines.value == 1 ? at : at / 2, previous);
	}
	read = jit__read(splice->jit, splice->sample, address, head.size);
	return read.size && !memcmp(read.bytes, head.bytes, head.size);
}

/* Each step begins a line, but for the last, which is where the known part ends. */
static void decode_script(struct description *script, struct splice *splice)
{
	struct cursor head = described_table__cursor(&script->lines);
	uint32_t previous = 0;

	vec_push(&script->steps, (struct described_step){ 0 });
	add_lines(script, head, 0, &previous);
	size_t in_head = script->steps.count;

	if (description__value(script, 1) > head.size &&
	    !add_later_lines(script, splice, head, &previous))
		script->steps.count = in_head;
	else if (head.size && script->steps.count < MAX_LINES)
		vec_push(&script->steps, (struct described_step){ UINT32_MAX });
	vec_free(&script->lines.bytes);
}

uint32_t v8_script__line(struct description *script, struct splice *splice, uint32_t position)
{
	if (!script->is_decoded) {
		decode_script(script, splice);
		described__note_decoded(&splice->described, script);
	}
	size_t line = vec_count_up_to(&script->steps, at, position);

	return line < script->steps.count && (int32_t)(line + script->number) > 0
		       ? line + script->number
		       : 0;
}
